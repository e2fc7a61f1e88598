"""Xcode projects: finding, building, testing and inspecting them, and explaining the logs."""
