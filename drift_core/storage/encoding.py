"""Values as bytes, the same on every run."""

import hashlib

import pydantic_core


def to_json(value: object) -> bytes:
    return pydantic_core.to_json(value, indent=2, inf_nan_mode="null") + b"\n"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint(*values: object) -> str:
    """A short name for these values that changes when any of them does."""
    return sha256(to_json(values))[:16]
