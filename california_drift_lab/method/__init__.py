"""The protocol of docs/lab-method.md, as functions over frames and frozen dataclasses."""
