"""Addresses that users give. One that can't be parsed is never echoed, as any part of it may be a password."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from drift_core.errors import UsageError

_LOOKS_LIKE_A_LOGIN = re.compile(r":.*@|password\s*=|postgres(ql)?:", re.IGNORECASE | re.DOTALL)


def require_plain_location(location: str, what: str) -> str:
    """A path or a URL that will be printed, logged and shown in the UI, and so may hold no secret."""
    if "://" not in location:
        is_plain = not _LOOKS_LIKE_A_LOGIN.search(location) or Path(location).exists()
    else:
        is_plain = has_clear_host(location) and not re.match(r"[^/]*//([^/]*@|[^/]*:.*@)|.*\?", location, re.DOTALL)
    if not is_plain:
        raise UsageError(
            f"{what} seems to hold a user, a password or a query, which would show in logs and in the UI. "
            "For S3, give s3://BUCKET/FOLDER, and put credentials in the usual AWS variables. A database's address "
            "starts with postgresql://."
        )
    return location


def has_clear_host(url: str) -> bool:
    """False where a password with `/`, `?` or `#` in it, or one with no host after it, would be taken for the port."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return False
    return bool(parts.scheme)
