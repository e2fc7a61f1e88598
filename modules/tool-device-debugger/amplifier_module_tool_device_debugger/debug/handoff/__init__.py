"""Handing a stop to a coding agent, over the Agent Client Protocol."""
