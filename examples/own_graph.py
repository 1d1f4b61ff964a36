"""A team's own graph, with harm_check as a gate. It reads the tables that diabetes.py writes."""

from pathlib import Path

import dagster as dg
import pandas as pd

from model_monitor.asset_check import Columns, harm_check_result


@dg.asset
def scored_batch() -> pd.DataFrame:
    return pd.read_csv("batch.csv")


@dg.asset_check(asset=scored_batch, blocking=True)
def model_is_unhurt(scored_batch: pd.DataFrame) -> dg.AssetCheckResult:
    labels = pd.read_csv("labels.csv") if Path("labels.csv").exists() else None
    columns = Columns(id="patient", prediction="predicted", target="progression")
    return harm_check_result(pd.read_csv("reference.csv"), scored_batch, labels, columns)


defs = dg.Definitions(assets=[scored_batch], asset_checks=[model_is_unhurt])
