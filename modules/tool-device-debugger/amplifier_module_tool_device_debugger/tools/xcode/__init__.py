"""Xcode's command-line tools, their logs, and the files of an Xcode project."""
