"""What a reviewer is given to read."""
