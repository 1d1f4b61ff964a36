"""Flags that several subcommands take."""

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
