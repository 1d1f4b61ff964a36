"""The lab's two published files: summary.json for programs, report.html for people."""

from dataclasses import asdict, dataclass

from california_drift_lab.lab import Lab
from california_drift_lab.method import monitors, scenarios
from california_drift_lab.method.harm import UsualErrors
from california_drift_lab.method.models import Importance
from california_drift_lab.method.scoreboard import AlarmTally, Scoreboard
from california_drift_lab.method.traffic import Experiment
from california_drift_lab.outputs import plots
from california_drift_lab.outputs.files import grid_files
from drift_core.display.pages import render
from drift_core.statistics.psi import PSI_LINE
from model_monitor.method.verdicts import HURT_RATIO


@dataclass(frozen=True)
class GridResults:
    experiment: Experiment
    importance: Importance
    usual: UsualErrors
    board: Scoreboard


def publish(lab: Lab, results: GridResults) -> dict[str, bytes]:
    """Write both files. Returns the page's plots, for the UI to show as well."""
    experiment = results.experiment
    pictures = {
        "alarms_against_harm": plots.alarms_against_harm(results.board),
        "importance": plots.importance_bars(results.importance),
        "ordinary_bins": plots.psi_bins(experiment.traffic("same"), "Population", "An ordinary batch"),
        "busy_bins": plots.psi_bins(experiment.traffic("busy"), "Population", "A busy batch"),
        "north_and_south": plots.north_and_south(experiment.split),
    }
    grid_files(lab).publish(_summary(results), _page(lab, results, pictures))
    return pictures


def _summary(results: GridResults) -> dict[str, object]:
    board = results.board
    return {
        "usual_error": {model: usual.error_usd for model, usual in results.usual.by_model.items()},
        "importance": results.importance.usd_by_column,
        "scenarios": {
            name: asdict(score) | {"first_batch_psi": board.outcomes[name][0].inputs.psi_by_column}
            for name, score in board.scenarios.items()
        },
        "monitors": {name: asdict(record) | {"ranks": board.ranks[name]} for name, record in board.monitors.items()},
        "label_noise": board.label_noise,
    }


def _page(lab: Lab, results: GridResults, pictures: dict[str, bytes]) -> bytes:
    board = results.board
    return render(
        "california_drift_lab.outputs",
        "report.html",
        lineage=lab.lineage,
        pictures=pictures,
        kinds=scenarios.SCENARIOS,
        batch_size=scenarios.BATCH_SIZE,
        hurt_ratio=HURT_RATIO,
        psi_line=PSI_LINE,
        meanings=monitors.MONITORS,
        label_counts=monitors.LABEL_COUNTS,
        split=results.experiment.split,
        usual=results.usual.by_model,
        importance=results.importance.usd_by_column,
        scores=board.scenarios,
        monitors=board.monitors,
        ranks=board.ranks,
        psi_by_kind={name: AlarmTally.count(board.outcomes[name], "psi") for name in scenarios.SCENARIOS},
        label_noise=board.label_noise,
        log=results.experiment.traffic("same").log(0).head(5),
        batches=[
            {
                "kind": scenario,
                "isHurt": outcome.harm.is_hurt,
                "ratios": [round(ratio, 6) for ratio in outcome.labels.error_ratio_by_count.values()],
            }
            for scenario, outcomes in board.outcomes.items()
            for outcome in outcomes
        ],
    )
