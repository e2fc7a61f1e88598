"""A live debugger: lldb holds the app, and the operations look around it."""
