"""Where releases come from, and how they are verified before a row is read."""
