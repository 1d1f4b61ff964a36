"""Statistics over plain arrays. Nothing here reads a file or knows what the numbers mean."""
