"""Which code produced a result. The caller's working folder never enters into it."""

import json
import subprocess
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from drift_core.storage.encoding import fingerprint, sha256

DISTRIBUTION = "driftgate"

_SOURCE_SUFFIXES = (".py", ".html", ".css", ".js", ".po")


@dataclass(frozen=True)
class Code:
    """The source that shapes some results: files and folders, named from the folder that holds the packages."""

    parts: tuple[str, ...]
    root: Path = Path(__file__).resolve().parents[2]

    def version(self) -> str:
        """Changes with any edit to these parts, committed or not, and with nothing else.

        It is read afresh each time: a daemon outlives an upgrade, and must agree with the runs that it starts.
        """
        paths = [self.root / part for part in self.parts]
        files = {file for path in paths for file in (path, *path.rglob("[!.]*")) if file.suffix in _SOURCE_SUFFIXES}
        # As text, so that a checkout's line endings don't count.
        sources = {file.relative_to(self.root).as_posix(): file.read_text(encoding="utf-8") for file in files}
        return fingerprint(sorted((name, sha256(source.encode())) for name, source in sources.items()))

    @cached_property
    def commit(self) -> str:
        """Marked if the packages of these parts are modified. The package version stands in where there is none."""
        return self._checkout_commit() or _installed_commit() or metadata.version(DISTRIBUTION)

    def _checkout_commit(self) -> str | None:
        # An installed copy may lie inside somebody else's repository, which git would find by walking up.
        if not (self.root / ".git").exists():
            return None

        def git(*arguments: str) -> str:
            command = ["git", "--no-optional-locks", "--git-dir=.git", *arguments]
            return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=True).stdout.strip()

        try:
            commit, packages = git("rev-parse", "HEAD"), {Path(part).parts[0] for part in self.parts}
            return f"{commit}+modified" if git("status", "--porcelain", "--", *packages) else commit
        except (OSError, subprocess.CalledProcessError):
            return None


def _installed_commit() -> str | None:
    origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit
