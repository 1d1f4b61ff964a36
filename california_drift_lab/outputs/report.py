"""The lab's two published files: summary.json for programs, report.html for people."""

from dataclasses import asdict, dataclass

from california_drift_lab.lab import Lab
from california_drift_lab.method import harm, monitors, scenarios
from california_drift_lab.method.harm import UsualErrors
from california_drift_lab.method.models import Importance
from california_drift_lab.method.scoreboard import Record, Scoreboard
from california_drift_lab.method.traffic import World
from california_drift_lab.outputs import plots
from drift_core.encoding import to_json
from drift_core.pages import render
from drift_core.statistics import PSI_LINE

FORMAT_VERSION = 1
SUMMARY = "summary.json"
PAGE = "report.html"


@dataclass(frozen=True)
class Findings:
    world: World
    importance: Importance
    usual: UsualErrors
    board: Scoreboard


def publish(lab: Lab, findings: Findings) -> dict[str, bytes]:
    """Write both files. Returns the page's plots, for the UI to show as well."""
    world = findings.world
    pictures = {
        "alarms_against_harm": plots.alarms_against_harm(findings.board),
        "importance": plots.importance_bars(findings.importance),
        "ordinary_bins": plots.psi_bins(world.traffic("same"), "Population", "An ordinary batch"),
        "busy_bins": plots.psi_bins(world.traffic("busy"), "Population", "A busy batch"),
        "north_and_south": plots.north_and_south(world.split),
    }
    lab.store.folder.replace_together({SUMMARY: _summary(lab, findings), PAGE: _page(lab, findings, pictures)})
    return pictures


def _summary(lab: Lab, findings: Findings) -> bytes:
    board = findings.board
    return to_json(
        {
            "format_version": FORMAT_VERSION,
            "usual_error": {model: usual.error_usd for model, usual in findings.usual.by_model.items()},
            "importance": findings.importance.usd_by_column,
            "scenarios": {
                name: asdict(score) | {"first_batch_psi": board.outcomes[name][0].inputs.psi_by_column}
                for name, score in board.scenarios.items()
            },
            "monitors": {
                name: asdict(record) | {"ranks": board.ranks[name]} for name, record in board.monitors.items()
            },
            "label_noise": board.label_noise,
            "lineage": lab.lineage,
        }
    )


def _page(lab: Lab, findings: Findings, pictures: dict[str, bytes]) -> bytes:
    board = findings.board
    return render(
        "california_drift_lab.outputs",
        "report.html",
        lineage=lab.lineage,
        pictures=pictures,
        kinds=scenarios.SCENARIOS,
        batch_size=scenarios.BATCH_SIZE,
        hurt_ratio=harm.HURT_RATIO,
        psi_line=PSI_LINE,
        meanings=monitors.MONITORS,
        label_counts=monitors.LABEL_COUNTS,
        split=findings.world.split,
        usual=findings.usual.by_model,
        importance=findings.importance.usd_by_column,
        scores=board.scenarios,
        monitors=board.monitors,
        ranks=board.ranks,
        psi_by_kind={name: Record.count(board.outcomes[name], "psi") for name in scenarios.SCENARIOS},
        label_noise=board.label_noise,
        log=findings.world.traffic("same").log(0).head(5),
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
