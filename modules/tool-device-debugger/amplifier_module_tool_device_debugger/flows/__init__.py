"""What was done, saved as a flow, replayed, and reported."""
