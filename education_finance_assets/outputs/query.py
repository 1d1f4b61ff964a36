"""SQL over an output folder. DuckDB works in memory on a snapshot, so a run is never in its way."""

from collections.abc import Iterator
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from drift_core.errors import DriftgateError, UsageError
from drift_core.storage import artifacts
from drift_core.storage.folder import STORE, Folder
from education_finance_assets.outputs import publication
from education_finance_assets.outputs.documents import QUEUE_LISTS

# So that a query still binds when every year is blocked.
_EMPTY_QUEUE = pd.DataFrame(
    {
        "year": pd.Series(dtype=int),
        **{name: pd.Series(dtype="string") for name in ("municipality_code", "municipality_name", "state_code")},
        "robust_z": pd.Series(dtype=float),
        "direction": pd.Series(dtype="string"),
    }
)


def run_query(folder: Folder, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The column names and rows of one SELECT."""
    tables = dict(_stored_tables(folder)) | _published_tables(folder)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for name, table in tables.items():
            database.register(name, table)
        try:
            if [statement.type for statement in database.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                raise UsageError("Give exactly one SELECT statement: a query can't change or write anything.")
            result = database.execute(sql)
            return [column[0] for column in result.description], result.fetchall()
        except duckdb.Error as error:
            raise DriftgateError(f"{error}\nThe tables are {', '.join(sorted(tables))}.") from None


def _stored_tables(folder: Folder) -> Iterator[tuple[str, pa.Table]]:
    releases = publication.stored_releases(folder)
    if len(releases) != 1:
        state = "is changing from one release to another" if releases else "holds no results"
        raise DriftgateError(
            f"{folder.root} {state}. Run `education-finance run-release`, or name another folder with --output."
        )
    for asset in ("declarations", "features"):
        tables = []
        for path in folder.files_under(f"{STORE}/{releases[0]}/{asset}"):
            if content := folder.read(path):
                try:
                    tables.append(artifacts.decode(content).table)
                except artifacts.DamagedArtifactError:
                    raise DriftgateError(f"{folder.root / path} is damaged. Run its year again.") from None
        if tables:
            yield asset, pa.concat_tables(tables, promote_options="permissive")


def _published_tables(folder: Folder) -> dict[str, pd.DataFrame]:
    reports: list[dict[str, Any]] = []
    lists: dict[str, list[dict[str, Any]]] = {name: [] for name in QUEUE_LISTS}
    for year in publication.published_years(folder):
        queue = publication.read_published(folder, year, publication.QUEUE)
        if not (report := publication.read_published(folder, year, publication.REPORT)):
            continue
        summary = {key: report[key] for key in ("year", "status", "reference_year", "failed_gates")}
        reports.append(summary | report["measures"] | {"is_sample": report["lineage"]["is_sample"]})
        # A run may have replaced the verdict between the two reads.
        if queue and queue["lineage"] == report["lineage"]:
            for name, rows in lists.items():
                rows += [{"year": year, **entry} for entry in queue[name]]
    tables = {name: pd.DataFrame(rows) if rows else _EMPTY_QUEUE for name, rows in lists.items()}
    return tables | ({"drift_reports": pd.DataFrame(reports)} if reports else {})
