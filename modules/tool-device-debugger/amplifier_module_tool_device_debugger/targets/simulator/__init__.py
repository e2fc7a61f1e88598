"""The simulator tier, through simctl."""
