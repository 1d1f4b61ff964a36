"""Files that Driftgate writes: their bytes, who owns them, and what they were built from."""
