"""The monitors under test. Those that need no labels are given the traffic alone."""

from dataclasses import dataclass

import numpy as np

from california_drift_lab.method.calibration import PSI_FALSE_ALARM_RATE
from california_drift_lab.method.housing import INPUTS
from california_drift_lab.method.traffic import PREDICTION, Traffic
from drift_core.statistics.batches import judge_batches
from drift_core.statistics.psi import PSI_LINE
from drift_core.statistics.values import Floats
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.column_drift import ColumnProfile, alpha_per_test
from model_monitor.method.harm_check import HarmCheck
from model_monitor.method.verdicts import Status

KS_ALPHA = 0.05 / len(INPUTS)
# How many labels each rule reads, and the multiple of the usual error above which it rings.
LABEL_RULES = {"labels_50": (50, 1.1), "labels_20": (20, 1.1), "labels_50_loose": (50, 1.2)}
LABEL_COUNTS = tuple(range(10, 201, 10))

MONITORS = {
    "psi": f"Any input's PSI is above {PSI_LINE}",
    "ks": "Any input fails the Kolmogorov-Smirnov test",
    "prediction_psi": f"The predictions' PSI is above {PSI_LINE}",
    "psi_calibrated": f"Any input's PSI is above a line set for {PSI_FALSE_ALARM_RATE:.0%} false alarms",
    "psi_weighted": f"The inputs' mean PSI, weighted by importance, is above {PSI_LINE}",
    **{
        name: f"The error on {count} labelled rows is above {line} times the usual"
        for name, (count, line) in LABEL_RULES.items()
    },
    "column_rules": "Any input has drifted, by the rules of drift-lab check",
    "harm_check": f"Labels, a few at a time, give evidence of harm; set for {FALSE_ALARM_RATE:.0%} false alarms",
}


@dataclass(frozen=True)
class InputReading:
    psi_by_column: dict[str, float]
    ks_by_column: dict[str, float]
    prediction_psi: float
    # The columns on which `psi` and `ks` rang.
    named: dict[str, tuple[str, ...]]
    rang: dict[str, bool]


@dataclass(frozen=True)
class LabelReading:
    # The mean error on the batch's first rows, as a multiple of the usual one.
    error_ratio_by_count: dict[int, float]
    rang: dict[str, bool]


@dataclass(frozen=True)
class HarmAnswer:
    status: Status
    labels_used: int
    error_ratio: float | None


def watch_inputs(traffic: Traffic, calibrated_line: float, weights: Floats) -> list[InputReading]:
    watched = [*INPUTS, PREDICTION]
    drift = judge_batches(
        traffic.reference[watched].to_numpy(), traffic.pool[watched].to_numpy(), traffic.batches, KS_ALPHA
    )
    readings = []
    by_batch = zip(
        drift.psi.tolist(), drift.ks.tolist(), drift.is_ks_significant, _by_column_rules(traffic), strict=True
    )
    for psi, ks, is_significant, has_drifted in by_batch:
        psi_by_column, prediction_psi = dict(zip(INPUTS, psi[:-1], strict=True)), psi[-1]
        named = {
            "psi": tuple(column for column, value in psi_by_column.items() if value > PSI_LINE),
            "ks": tuple(column for column, rang in zip(INPUTS, is_significant[:-1], strict=True) if rang),
        }
        rang = {
            "psi": bool(named["psi"]),
            "ks": bool(named["ks"]),
            "prediction_psi": prediction_psi > PSI_LINE,
            "psi_calibrated": max(psi[:-1]) > calibrated_line,
            "psi_weighted": bool(weights @ psi[:-1] > PSI_LINE),
            "column_rules": has_drifted,
        }
        readings.append(
            InputReading(psi_by_column, dict(zip(INPUTS, ks[:-1], strict=True)), prediction_psi, named, rang)
        )
    return readings


def _by_column_rules(traffic: Traffic) -> list[bool]:
    alpha = alpha_per_test(len([*INPUTS, PREDICTION]))
    columns = [
        (
            ColumnProfile(name, "numeric", traffic.reference[name].to_numpy(float), alpha),
            traffic.pool[name].to_numpy(float),
        )
        for name in INPUTS
    ]
    return [
        any(profile.compare(pool[batch], with_ks=False).status == "drifted" for profile, pool in columns)
        for batch in traffic.batches
    ]


def watch_labels(predictions: Floats, prices: Floats, usual_error_usd: float) -> list[LabelReading]:
    counts = np.array(LABEL_COUNTS)
    ratios = np.abs(predictions - prices).cumsum(axis=1)[:, counts - 1] / counts / usual_error_usd
    by_count = [dict(zip(LABEL_COUNTS, batch, strict=True)) for batch in ratios.tolist()]
    return [
        LabelReading(ratio, {name: ratio[count] > line for name, (count, line) in LABEL_RULES.items()})
        for ratio in by_count
    ]


def watch_harm(check: HarmCheck, predictions: Floats, prices: Floats) -> list[HarmAnswer]:
    """The check sees only the prices that it asks for. A batch's rows are in random order, so one draw serves all."""
    uniforms = np.random.default_rng(0).random(len(predictions[0]))
    readings = (
        check.ask_until_answered(said, np.abs(truths - said), uniforms)
        for said, truths in zip(predictions, prices, strict=True)
    )
    return [HarmAnswer(each.status, each.counted.size, each.error_ratio) for each in readings]
