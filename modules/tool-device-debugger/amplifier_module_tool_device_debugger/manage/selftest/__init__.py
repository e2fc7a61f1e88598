"""Checking, on a real Mac, what the rest of the package assumes about Apple's tools."""
