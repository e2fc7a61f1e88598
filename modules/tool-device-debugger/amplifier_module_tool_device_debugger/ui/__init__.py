"""Seeing and driving the screen."""
