"""Flags that several subcommands take."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

DatasetVersion = Annotated[int | None, Option(metavar="N", help="Kaggle version to read; 1 by default.")]
Sample = Annotated[bool, Option("--sample", help="Use the generated sample of invented municipalities.")]
ReleaseDir = Annotated[Path | None, Option(metavar="DIR", help="Read a local release.")]
ManifestSha256 = Annotated[
    str | None, Option(metavar="HASH", help="The hash of the release's manifest; the Kaggle pin by default.")
]
IntendedUse = Annotated[str | None, Option(metavar="USE", help="Only review_triage is supported.")]
Output = Annotated[str | None, Option(metavar="DIR", help="The output folder; output/education by default.")]
Decisions = Annotated[Path | None, Option(metavar="FILE", help="The decisions file; decisions.toml by default.")]


def as_arguments(chosen: Mapping[str, object]) -> list[str]:
    """The flags as one would type them again."""
    arguments = []
    for name, value in chosen.items():
        arguments += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return arguments
