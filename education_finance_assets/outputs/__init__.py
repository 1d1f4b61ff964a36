"""The files that people and other programs read, as docs/outputs.md describes them."""
