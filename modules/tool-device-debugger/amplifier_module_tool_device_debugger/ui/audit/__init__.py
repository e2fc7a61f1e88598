"""Audits of a screen and of a project's translations."""
