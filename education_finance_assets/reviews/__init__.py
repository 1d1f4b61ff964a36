"""What reviewers found. It never changes a score, a gate or a published file."""
