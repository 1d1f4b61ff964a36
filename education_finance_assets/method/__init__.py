"""The method of docs/education-method.md, as functions over frames and frozen dataclasses."""
