"""A second model, of how large an error is usual for each row."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from drift_core.statistics.values import Floats

_FOLDS = 4
# No row is expected to be easier than this share of the mean error, so that no ratio can explode.
_FLOOR = 0.05


def expect_errors(ordinary_inputs: Floats, errors: Floats, new_inputs: Floats) -> tuple[Floats, Floats]:
    """The expected size of the error on the ordinary rows, and on the new ones. Neither may have missing values.

    Each row, old or new, is judged by a model that never saw it, so the two kinds can be compared.
    """
    sizes = np.abs(errors)
    on_ordinary, on_new = np.empty(len(ordinary_inputs)), np.empty(len(new_inputs))
    for fold in range(_FOLDS):
        model = HistGradientBoostingRegressor(
            loss="poisson",
            max_iter=40,
            learning_rate=0.15,
            max_leaf_nodes=12,
            min_samples_leaf=40,
            early_stopping=False,
            random_state=0,
        )
        is_learned = np.arange(sizes.size) % _FOLDS != fold
        model.fit(ordinary_inputs[is_learned], np.maximum(sizes[is_learned] / sizes.mean(), _FLOOR))
        on_ordinary[fold::_FOLDS] = model.predict(ordinary_inputs[fold::_FOLDS])
        on_new[fold::_FOLDS] = model.predict(new_inputs[fold::_FOLDS])
    return np.maximum(on_ordinary, _FLOOR) * sizes.mean(), np.maximum(on_new, _FLOOR) * sizes.mean()
