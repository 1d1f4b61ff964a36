"""The lab's house-price model as a service that logs every input and prediction, a file a day.

uvicorn --app-dir examples/service service:app --port 8000
"""

import os
import threading
from pathlib import Path

import pandas as pd
from fastapi import FastAPI
from pydantic import AwareDatetime, BaseModel

from california_drift_lab.lab import Lab
from california_drift_lab.method.housing import INPUTS, split_housing
from california_drift_lab.method.models import fit_model
from california_drift_lab.settings import LabSettings

LOG = Path(os.environ.get("PREDICTION_LOG", "predictions"))


class Request(BaseModel):
    # A real service would read its own clock. Here the caller says the time, so that weeks can pass in seconds.
    time: AwareDatetime
    # Each district's inputs, by its id.
    districts: dict[str, dict[str, float]]


model = fit_model(split_housing(Lab(LabSettings.load()).housing).training)
app, one_writer = FastAPI(), threading.Lock()


@app.post("/predict")
def predict(request: Request) -> dict[str, float]:
    rows = pd.DataFrame.from_dict(request.districts, orient="index")[INPUTS]
    rows["prediction"] = model.predict(rows.to_numpy())
    lines = rows.reset_index(names="id").assign(time=request.time.isoformat()).to_json(orient="records", lines=True)
    LOG.mkdir(exist_ok=True)
    with one_writer, (LOG / f"{request.time.date()}.jsonl").open("a") as file:
        file.write(lines)
    return rows["prediction"].to_dict()
