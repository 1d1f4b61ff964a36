"""A yearly review queue of unusual municipal education declarations, behind drift gates."""
