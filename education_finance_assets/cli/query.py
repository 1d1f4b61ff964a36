"""`query`: SQL over the results."""

from typing import Annotated

import typer

from drift_core.display.terminal import errors_as_messages, given_flags, show_table
from drift_core.storage.folder import Folder
from education_finance_assets.cli import flags
from education_finance_assets.settings import EducationSettings


def query(
    sql: Annotated[str, typer.Argument(metavar="SQL", help="One SELECT, in DuckDB's dialect.")],
    sample: flags.Sample = False,
    output: flags.Output = None,
) -> None:
    """Query declarations, features, drift_reports, review_queue, own_history_signals and unusable_declarations."""
    from education_finance_assets.outputs.query import run_query  # Late: only this command needs DuckDB.

    with errors_as_messages():
        settings = EducationSettings.load(given_flags(sample=sample, output=output))
        columns, rows = run_query(Folder(settings.output_location), sql)
    show_table(columns, [["" if cell is None else cell for cell in row] for row in rows])
