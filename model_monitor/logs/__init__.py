"""Reads a log that may be far larger than memory: in pieces, and only those that hold the periods in hand."""
