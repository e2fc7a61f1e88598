"""The declarations. Handlers import their feature when called, so start-up stays quick."""
