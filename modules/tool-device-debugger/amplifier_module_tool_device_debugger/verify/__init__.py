"""The loop: provoke the app, then judge what it did."""
