"""The files that a check publishes."""
