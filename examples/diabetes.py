"""Writes the tables of the walk-through in docs/check.md, from the diabetes data that ships with scikit-learn."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression


def scored_patients(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A model learns from 142 patients, and scores a reference of 200 and a batch of 100."""
    inputs, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    training, reference, batch = np.split(np.random.default_rng(seed).permutation(len(inputs)), [142, 342])
    model = LinearRegression().fit(inputs.iloc[training], progression.iloc[training])
    rows = inputs.assign(patient=inputs.index, predicted=model.predict(inputs).round(2), progression=progression)
    return rows.iloc[reference], rows.iloc[batch]


if __name__ == "__main__":
    reference, batch = scored_patients()
    labels = batch[["patient", "progression"]]
    tables = {
        "reference.csv": reference,
        "batch.csv": batch.drop(columns="progression"),
        "labels.csv": labels,
        "labels_worse.csv": labels.assign(progression=(labels["progression"] * 1.5).round()),
    }
    contents = {Path(name): rows.to_csv(index=False).encode() for name, rows in tables.items()}
    if others := [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]:
        sys.exit(f"{others[0]} holds something else, so nothing was written. Move it, or use another folder.")
    for path, content in contents.items():
        path.write_bytes(content)
