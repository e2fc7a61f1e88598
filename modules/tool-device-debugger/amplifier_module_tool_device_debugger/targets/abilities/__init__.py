"""What a target may be able to do, as small abstract classes."""
