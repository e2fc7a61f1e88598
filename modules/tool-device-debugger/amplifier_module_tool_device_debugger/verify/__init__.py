"""Exercising an app, and judging what it did."""
