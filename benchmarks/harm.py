"""harm_check's false alarms, catches and labels: in the lab over seeds 0 to 9, and on a second data set."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.california import experiment_at_seed_0
from benchmarks.measure import Row
from california_drift_lab.method.calibration import calibrate
from california_drift_lab.method.grid import MonitorPanel, Outcome
from california_drift_lab.method.harm import measure_usual
from california_drift_lab.method.models import measure_importance
from california_drift_lab.method.scenarios import SCENARIOS, draw_batches
from california_drift_lab.method.scoreboard import AlarmTally, count_interval
from california_drift_lab.method.stress import graded_harms
from drift_core.tables import frame_table
from examples.diabetes import scored_patients
from model_monitor.method.assessment import assess
from model_monitor.method.inputs import Columns, read_inputs

FALSE_ALARM_TARGETS = {"same": 0.02, "busy": 0.02, "south": 0.04}
DIABETES_SPLITS = 500


def lab_outcomes(data: Path) -> dict[str, list[Outcome]]:
    first = experiment_at_seed_0(data)
    importance, calibration = measure_importance(first.split), calibrate(first.split, first.predictions)
    outcomes = defaultdict(list)
    for seed in range(10):
        experiment = replace(first, draws=draw_batches(first.split, seed))
        panel, ordinary = MonitorPanel(measure_usual(experiment), importance, calibration), experiment.traffic("same")
        for name, scenario in SCENARIOS.items():
            outcomes[name] += panel.outcomes(scenario.model, experiment.traffic(name), experiment.prices(name))
        for name, prices in graded_harms(ordinary.predictions, experiment.prices("same")).items():
            outcomes[name] += panel.outcomes("state", ordinary, prices)
    return outcomes


def lab_rows(data: Path) -> Iterator[Row]:
    outcomes = lab_outcomes(data)
    usual = sum(outcome.harm.error_usd for outcome in outcomes["same"])
    for name, batches in outcomes.items():
        ours, fixed = (AlarmTally.count(batches, monitor) for monitor in ("harm_check", "labels_50"))
        if limit := FALSE_ALARM_TARGETS.get(name):
            rate, other = (each.false_alarms / (each.false_alarms + each.rightly_quiet) for each in (ours, fixed))
            what, target = f"harm_check rings on unhurt {name}", (f"at most {limit:.0%}", rate <= limit)
        else:
            rate, other = ((each.caught + each.false_alarms) / len(batches) for each in (ours, fixed))
            rise = sum(outcome.harm.error_usd for outcome in batches) / usual - 1
            what = f"harm_check catches {name}" if name in SCENARIOS else f"... rings on {name} (error {rise:+.0%})"
            target = ("at least 99%", rate >= 0.99) if name in SCENARIOS else ()
        yield Row(what, f"{rate:.1%} with {ours.mean_labels:.0f} labels (labels_50: {other:.1%})", *target)
    labels = AlarmTally.count(outcomes["same"], "harm_check").mean_labels
    yield Row("harm_check's mean labels on same", f"{labels:.1f}", "at most 45", labels <= 45)


def diabetes_rows() -> Iterator[Row]:
    for factor, splits in ((1, DIABETES_SPLITS), (1.5, DIABETES_SPLITS // 5)):
        readings = []
        for seed in range(splits):
            reference, batch = scored_patients(seed)
            tables = (reference, batch, batch.assign(progression=batch["progression"] * factor))
            given = read_inputs(
                *(frame_table("", rows) for rows in tables), Columns("patient", "predicted", "progression")
            )
            readings.append(assess(given).harm)
        rang, labels = sum(each.status == "hurt" for each in readings), sum(each.labels_used for each in readings)
        low, high = (end / splits for end in count_interval(rang, splits))
        measured = f"{rang / splits:.1%} of {splits} splits ({low:.1%} to {high:.1%}) with {labels / splits:.0f} labels"
        yield Row(f"check on diabetes rings, true values x{factor:g}", measured, "set to 1%" if factor == 1 else "")


def rows(data: Path) -> Iterator[Row]:
    yield from lab_rows(data)
    yield from diabetes_rows()
