"""Writes the tables of the walk-through in docs/check.md, from the diabetes data that ships with scikit-learn."""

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
    reference.to_csv("reference.csv", index=False)
    batch.drop(columns="progression").to_csv("batch.csv", index=False)
    labels.to_csv("labels.csv", index=False)
    labels.assign(progression=(labels["progression"] * 1.5).round()).to_csv("labels_worse.csv", index=False)
