"""`query`: SQL over the results."""

from typing import Annotated

import typer

from drift_core.display.terminal import errors_as_messages, say, show_table
from drift_core.storage.folder import Folder
from education_finance_assets.cli import flags
from education_finance_assets.decision_file import read_decisions
from education_finance_assets.reviews.ledger import Ledger
from education_finance_assets.reviews.store import ReviewStore
from education_finance_assets.settings import EducationSettings


def query(
    context: typer.Context,
    sql: Annotated[str, typer.Argument(metavar="SQL", help="One SELECT, in DuckDB's dialect.")],
    sample: flags.Sample = False,
    decisions: flags.Decisions = None,
    output: flags.Output = None,
) -> None:
    """Query declarations, features, drift_reports, and each list of a queue, such as review_queue."""
    from education_finance_assets.outputs.query import run_query  # Late: only this command needs DuckDB.

    with errors_as_messages():
        flags.require_existing(decisions)
        settings = EducationSettings.load(EducationSettings.flags_among(context.params))
        path = settings.decisions_path
        # A folder that the settings don't name may have been built with any file.
        applies = decisions or (path.exists() and settings.has_served_output)
        folder = Folder(settings.output_location)
        # The database is left alone unless the query names it.
        history = ReviewStore(settings.reviews_location).history() if "reviews" in sql.lower() else []
        answer = run_query(
            folder, sql, read_decisions(path) if applies else None, {"reviews": Ledger(history, folder).as_table()}
        )
    show_table(answer.columns, [["" if cell is None else cell for cell in row] for row in answer.rows])
    if answer.years_left_out:
        say(
            f"The results of {', '.join(map(str, answer.years_left_out))} were left out: they rest on a decision that "
            f"is not in {path}. Run the release again, or name the file that has it with --decisions.",
            style="yellow",
            stderr=True,
        )
    if answer.years_unchecked:
        say(
            f"The results of {', '.join(map(str, answer.years_unchecked))} rest on decisions, which may have been "
            "withdrawn since. Name their file with --decisions to check.",
            style="yellow",
            stderr=True,
        )
