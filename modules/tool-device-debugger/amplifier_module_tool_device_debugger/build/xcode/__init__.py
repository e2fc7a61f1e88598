"""The builder for Xcode projects and workspaces."""
