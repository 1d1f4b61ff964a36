"""Flags that several subcommands take. One that is named as a setting overrides it: see `JobSettings.flags_among`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

from drift_core.errors import DriftgateError
from education_finance_assets.method.lists.queue import REVIEW_TRIAGE
from education_finance_assets.releases.kaggle import DEFAULT_VERSION

DatasetVersion = Annotated[
    int | None, Option(metavar="N", help=f"Kaggle version to read; {DEFAULT_VERSION} by default.")
]
Sample = Annotated[bool, Option("--sample", help="Use the generated sample of invented municipalities.")]
ReleaseDir = Annotated[Path | None, Option(metavar="DIR", help="Read a local release.")]
ManifestSha256 = Annotated[
    str | None, Option(metavar="HASH", help="The hash of the release's manifest; the Kaggle pin by default.")
]
IntendedUse = Annotated[str | None, Option(metavar="USE", help=f"Only {REVIEW_TRIAGE} is supported.")]
Output = Annotated[str | None, Option(metavar="DIR", help="The output folder; output/education by default.")]
Decisions = Annotated[Path | None, Option(metavar="FILE", help="The decisions file; decisions.toml by default.")]


def as_arguments(chosen: Mapping[str, object]) -> list[str]:
    """The flags as one would type them again."""
    arguments = []
    for name, value in chosen.items():
        arguments += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return arguments


def require_existing(decisions: Path | None) -> None:
    if decisions and not decisions.expanduser().exists():
        raise DriftgateError(
            f"There is no decisions file {decisions}, so nothing was changed. Check its name. "
            "To go without decisions, name an empty file."
        )
