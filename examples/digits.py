"""Writes a classifier's tables for the walk-through in docs/check.md, from the digits that ship with scikit-learn."""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

if __name__ == "__main__":
    pixels, digit = load_digits(return_X_y=True, as_frame=True)
    training, reference, batch = np.split(np.random.default_rng(0).permutation(len(pixels)), [700, 1400])
    model = LogisticRegression(C=0.01, max_iter=1000).fit(pixels.iloc[training], digit.iloc[training])
    pixels.iloc[batch, :16] = 0  # The scanner has lost the top two lines.

    chances = {f"proba_{name}": column for name, column in enumerate(model.predict_proba(pixels).T.round(4))}
    rows = pixels.assign(picture=pixels.index, predicted=model.predict(pixels), digit=digit, **chances)
    for name, part in {"digits_reference.csv": reference, "digits_batch.csv": batch}.items():
        if Path(name).exists():
            sys.exit(f"{name} is there already. Move it, or use another folder.")
        rows.iloc[part].to_csv(name, index=False)
