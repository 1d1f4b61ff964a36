"""Whether a year may have a queue, and which years can be learned from."""
