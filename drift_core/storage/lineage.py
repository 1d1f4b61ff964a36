"""Which code produced a result. The caller's working folder never enters into it."""

import json
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

from drift_core.storage.encoding import fingerprint, sha256

_DISTRIBUTION = "driftgate"
_PACKAGES = ("drift_core", "education_finance_assets", "california_drift_lab")
_ROOT = Path(__file__).resolve().parents[2]


@cache
def code_version() -> str:
    """The commit of this code, marked if its source is modified; the package version where there is none."""
    return _checkout_commit(_ROOT) or _installed_commit() or metadata.version(_DISTRIBUTION)


@cache
def source_fingerprint() -> str:
    """Changes with every edit to the source, committed or not, so that old intermediates go stale."""
    files = sorted(file for package in _PACKAGES for file in (_ROOT / package).rglob("*.py"))
    return fingerprint([sha256(file.read_bytes()) for file in files])


def _checkout_commit(root: Path) -> str | None:
    # An installed copy may lie inside somebody else's repository, which git would find by walking up.
    if not (root / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "--git-dir=.git", *arguments]
        return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout.strip()

    try:
        commit = git("rev-parse", "HEAD")
        return f"{commit}+modified" if git("status", "--porcelain", "--", *_PACKAGES) else commit
    except (OSError, subprocess.CalledProcessError):
        return None


def _installed_commit() -> str | None:
    origin = json.loads(metadata.distribution(_DISTRIBUTION).read_text("direct_url.json") or "{}")
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit
