"""The lab's real data, prepared outside Dagster."""

from functools import cache
from pathlib import Path

from california_drift_lab.lab import Lab
from california_drift_lab.method.housing import split_housing
from california_drift_lab.method.models import predict_all
from california_drift_lab.method.scenarios import draw_batches
from california_drift_lab.method.traffic import Experiment
from california_drift_lab.settings import LabSettings


@cache
def experiment_at_seed_0(data: Path) -> Experiment:
    split = split_housing(Lab(LabSettings(data=data / "california/cal_housing.data")).housing)
    return Experiment(split, predict_all(split), draw_batches(split, 0))
