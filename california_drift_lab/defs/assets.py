"""The lab's assets, with the checks that guard them."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from california_drift_lab.defs import metadata
from california_drift_lab.lab import Lab
from california_drift_lab.method.calibration import Calibration, calibrate
from california_drift_lab.method.grid import GRID, BatchResult, MonitorPanel, run_cells
from california_drift_lab.method.harm import UsualErrors, measure_usual
from california_drift_lab.method.housing import Housing, Split, split_housing
from california_drift_lab.method.models import Importance, Predictions, measure_importance, predict_all
from california_drift_lab.method.scenarios import SCENARIOS, Draws, draw_batches
from california_drift_lab.method.scoreboard import Scoreboard
from california_drift_lab.method.stress import run_stress
from california_drift_lab.method.traffic import Experiment
from california_drift_lab.outputs.report import GridResults, publish
from california_drift_lab.outputs.stress import publish_stress
from drift_core.orchestration.io_manager import current_partitions

# One list and not two dimensions: Dagster would cut a two-dimensional backfill into a run per scenario, and
# every run but the last would reach the scoreboard with an incomplete grid.
CELLS = dg.StaticPartitionsDefinition(list(GRID))


def _gate(asset: str, name: str, description: str) -> list[dg.AssetCheckSpec]:
    return [dg.AssetCheckSpec(name, asset=asset, description=description, blocking=True)]


@dg.asset(check_specs=_gate("housing", "content_hash", "The table's values are the pinned ones."))
def housing(lab: dg.ResourceParam[Lab]) -> Iterator[Any]:
    """California's districts in the 1990 census: eight inputs, and the median house price in dollars."""
    table = lab.housing
    yield dg.Output(table, metadata={"data": lab.title, **metadata.of_table(table.rows)})
    yield dg.AssetCheckResult(
        passed=table.sha256 == table.pinned_sha256, description=f"found {table.sha256} (pin: {table.pinned_sha256})"
    )


@dg.asset
def split(housing: Housing) -> dg.Output[Any]:
    """The districts that the models learn from, and the held-out ones that batches are drawn from."""
    parts = split_housing(housing)
    return dg.Output(parts, metadata={"training_rows": parts.training_count, "held_out_rows": len(parts.held_out)})


@dg.asset
def price_models(split: Split) -> dg.Output[Any]:
    """Each district's price according to the model of the whole state, and to one that learned only the north."""
    predictions = predict_all(split)
    return dg.Output(predictions, metadata=metadata.of_table(predictions.rows))


@dg.asset(deps=[price_models])
def importance(split: Split) -> dg.Output[Any]:
    """The dollars of error that shuffling each input adds to the state model."""
    measured = measure_importance(split)
    return dg.Output(measured, metadata=measured.usd_by_column)


@dg.asset
def calibration(split: Split, price_models: Predictions) -> dg.Output[Any]:
    """The calibrated monitors' lines, and the error to expect on each district, from training rows alone."""
    calibrated = calibrate(split, price_models)
    return dg.Output(calibrated, metadata=metadata.of_calibration(calibrated))


@dg.asset(check_specs=_gate("batch_draws", "never_trained_on", "No row of any batch is a training row."))
def batch_draws(lab: dg.ResourceParam[Lab], split: Split) -> Iterator[Any]:
    """The held-out rows that make up every batch, drawn once from the seed."""
    draws = draw_batches(split, lab.settings.seed)
    leaked = draws.trained_on(split)
    yield dg.Output(draws, metadata={"seed": lab.settings.seed})
    yield dg.AssetCheckResult(
        passed=not leaked, description=f"{len(leaked)} districts (limit: none)", metadata={"districts": leaked[:50]}
    )


@dg.asset
def usual_error(split: Split, price_models: Predictions, batch_draws: Draws) -> dg.Output[Any]:
    """Each model's mean error on its ordinary batches, which harm is measured against."""
    usual = measure_usual(Experiment(split, price_models, batch_draws))
    return dg.Output(usual, metadata={f"{model}_usd": each.error_usd for model, each in usual.by_model.items()})


@dg.asset(partitions_def=CELLS, backfill_policy=dg.BackfillPolicy.single_run())
def batch_results(
    context: dg.AssetExecutionContext,
    split: Split,
    price_models: Predictions,
    batch_draws: Draws,
    usual_error: UsualErrors,
    importance: Importance,
    calibration: Calibration,
) -> dict[str, BatchResult]:
    """One batch of one scenario: its log of inputs and predictions, each monitor's reading, and the true harm."""
    experiment, panel = Experiment(split, price_models, batch_draws), MonitorPanel(usual_error, importance, calibration)
    results = run_cells(context.partition_keys, experiment, panel)
    for key, result in results.items():
        context.add_asset_metadata(metadata.of_outcome(result.outcome), partition_key=key)
    return results


@dg.asset(
    ins={"results": current_partitions("batch_results", dg.AllPartitionMapping())},
    check_specs=_gate("scoreboard", "grid_is_complete", "Every batch has a result for this data, seed and code."),
    output_required=False,
)
def scoreboard(results: dict[str, BatchResult]) -> Iterator[Any]:
    """Each monitor's alarms, counted against the true harm. It is built from the whole grid or not at all."""
    lacking = [key for key in GRID if key not in results]
    if not lacking:
        board = Scoreboard({name: [results[key].outcome for key in GRID if GRID[key][0] == name] for name in SCENARIOS})
        yield dg.Output(board, metadata=metadata.of_scores(board.scenarios))
    yield dg.AssetCheckResult(
        passed=not lacking,
        description=f"{len(lacking)} partitions of batch_results are missing or stale (limit: none)",
        metadata={"materialise_first": ", ".join(lacking)},
    )


@dg.asset
def lab_report(
    lab: dg.ResourceParam[Lab],
    split: Split,
    price_models: Predictions,
    batch_draws: Draws,
    importance: Importance,
    usual_error: UsualErrors,
    scoreboard: Scoreboard,
) -> dg.Output[None]:
    """summary.json, and a page that explains the result to someone who has never heard of drift."""
    pictures = publish(
        lab, GridResults(Experiment(split, price_models, batch_draws), importance, usual_error, scoreboard)
    )
    return dg.Output(None, metadata=metadata.of_report(lab, pictures))


@dg.asset
def stress_results(
    lab: dg.ResourceParam[Lab],
    split: Split,
    price_models: Predictions,
    batch_draws: Draws,
    usual_error: UsualErrors,
    importance: Importance,
    calibration: Calibration,
) -> dg.Output[Any]:
    """The second experiment, run on request: falling prices, a regional rise, broken feeds and a creeping rise."""
    experiment, panel = Experiment(split, price_models, batch_draws), MonitorPanel(usual_error, importance, calibration)
    results = run_stress(experiment, panel, lab.settings.seed)
    publish_stress(lab, results, usual_error)
    return dg.Output(results, metadata=metadata.of_scores(results.scenarios))
