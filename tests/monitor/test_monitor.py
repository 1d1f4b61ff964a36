"""The library, on models whose losses scikit-learn can check."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from benchmarks import harm
from benchmarks.logs import COLUMNS as LOG_COLUMNS
from benchmarks.logs import read_log
from drift_core.errors import DriftgateError
from model_monitor import Columns, Monitor

COLUMNS = Columns("id", "said", "truth")
NAMES = np.array(["cat", "dog", "emu", "fox"])


def rows_of(size, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {"id": np.arange(size), "x": random.random(size), "shop": random.choice(list("abcde"), size)}
    ), random


def regression(size, seed):
    rows, random = rows_of(size, seed)
    return rows.assign(said=100 + 100 * rows["x"], truth=100 + 100 * rows["x"] + random.normal(0, 5 + 10 * rows["x"]))


def binary(size, seed, classes=(0, 1), power=1):
    rows, random = rows_of(size, seed)
    return rows.assign(said=rows["x"] ** power, truth=np.take(classes, random.random(size) < rows["x"] ** power))


def multiclass(size, seed, names=NAMES):
    rows, random = rows_of(size, seed)
    chances = random.dirichlet([0.3] * 4, size)
    truths = (random.random((size, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    columns = {f"proba_{name}": chances[:, at] for at, name in enumerate(names)}
    return rows.assign(**columns, said=names[chances.argmax(axis=1)], truth=names[truths])


def classes_only(size, seed, names=NAMES):
    return multiclass(size, seed, names).filter(regex="^(?!proba_)")


def chances(rows):
    return rows.filter(like="proba_")


@pytest.mark.parametrize(
    ("model", "loss", "taken", "oracle"),
    [
        (regression, None, "regression absolute_error", lambda r: metrics.mean_absolute_error(r.truth, r.said)),
        (regression, "mse", "regression squared_error", lambda r: metrics.mean_squared_error(r.truth, r.said)),
        (
            regression,
            "mape",
            "regression percentage_error",
            lambda r: metrics.mean_absolute_percentage_error(r.truth, r.said),
        ),
        (binary, "brier", "binary brier", lambda r: metrics.brier_score_loss(r.truth, r.said)),
        (binary, None, "binary ranking_error", lambda r: 1 - metrics.roc_auc_score(r.truth, r.said)),
        (
            lambda *a: binary(*a).round({"said": 1}),
            None,
            "binary ranking_error",
            lambda r: 1 - metrics.roc_auc_score(r.truth, r.said),
        ),
        (
            multiclass,
            None,
            "multiclass ranking_error",
            lambda r: 1 - metrics.roc_auc_score(r.truth, chances(r), multi_class="ovr"),
        ),
        (
            binary,
            "balanced_error_rate",
            "binary balanced_error_rate",
            lambda r: 1 - metrics.balanced_accuracy_score(r.truth, r.said >= 0.5),
        ),
        (
            classes_only,
            None,
            "multiclass balanced_error_rate",
            lambda r: 1 - metrics.balanced_accuracy_score(r.truth, r.said),
        ),
        (binary, "log_loss", "binary log_loss", lambda r: metrics.log_loss(r.truth, r.said)),
        (binary, "error_rate", "binary error_rate", lambda r: metrics.zero_one_loss(r.truth, r.said >= 0.5)),
        (
            lambda *a: binary(*a, (False, True)),
            "brier",
            "binary brier",
            lambda r: metrics.brier_score_loss(r.truth, r.said),
        ),
        (lambda *a: binary(*a, (-1, 1)), "brier", "binary brier", lambda r: metrics.brier_score_loss(r.truth, r.said)),
        (
            lambda *a: binary(*a, ("On time", "Late")),
            "brier",
            "binary brier",
            lambda r: metrics.brier_score_loss(r.truth == "Late", r.said),
        ),
        (multiclass, "brier", "multiclass brier", lambda r: metrics.brier_score_loss(r.truth, chances(r))),
        (multiclass, "log_loss", "multiclass log_loss", lambda r: metrics.log_loss(r.truth, chances(r))),
        (
            lambda *a: multiclass(*a, np.arange(4)),
            "brier",
            "multiclass brier",
            lambda r: metrics.brier_score_loss(r.truth, chances(r)),
        ),
        (classes_only, "error_rate", "multiclass error_rate", lambda r: metrics.zero_one_loss(r.truth, r.said)),
        (
            lambda *a: classes_only(*a, np.arange(4)),
            "error_rate",
            "multiclass error_rate",
            lambda r: metrics.zero_one_loss(r.truth, r.said),
        ),
    ],
)
def test_the_task_and_the_ratio(model, loss, taken, oracle):
    reference, batch = model(1000, 1), model(400, 2)
    reading = Monitor.fit(reference, COLUMNS, loss=loss).check(batch, batch)
    assert f"{reading.task.kind} {reading.task.loss}" == taken
    assert reading.error_ratio == pytest.approx(oracle(batch) / oracle(reference))
    assert sorted(each.column for each in reading.input_drift) == ["shop", "x"]


@pytest.mark.parametrize(
    ("change", "loss", "words"),
    [
        (lambda r: (r[["said", "truth"]] / 25).round(), None, "classes, or counts or grades"),
        (lambda r: {"said": r.said - 150, "truth": r.truth > 150}, None, "not probabilities"),
        (
            lambda r: {"said": r.x, "truth": r.shop.isin(["a", "b"]).map({True: "p", False: "q"})},
            None,
            "--positive-class",
        ),
        (lambda r: {"truth": r.shop}, None, "fit no classifier"),
        (lambda r: {}, "brier", "fit no classifier"),
        (lambda r: {}, "hinge", "no loss hinge"),
    ],
)
def test_what_is_ambiguous_is_refused(change, loss, words):
    rows = regression(1000, 1)
    with pytest.raises(DriftgateError, match=words):
        Monitor.fit(rows.assign(**dict(change(rows))), COLUMNS, loss=loss)


@pytest.fixture(scope="module")
def monitor():
    return Monitor.fit(regression(3000, 1), COLUMNS)


def label_as_asked(monitor, batch, never=()):
    asked, reading = set(), monitor.check(batch)
    while reading.status == "needs_labels":
        assert set(reading.label_next) - asked
        asked |= set(reading.label_next)
        labels = batch.assign(truth=batch["truth"].astype(object).mask(batch["id"].isin(never), "No label"))
        reading = monitor.check(batch, labels[labels["id"].isin(asked)])
    return reading


def test_a_row_that_cannot_be_labelled_does_not_stall_it(monitor):
    batch = regression(2000, 2)
    first = monitor.check(batch).label_next
    reading = label_as_asked(monitor, batch, never=[first[0], first[-1]])
    assert (reading.status, reading.labels_used >= 20, "the 2 rows that can't be" in reading.verdict) == (
        "fine",
        True,
        True,
    )
    assert label_as_asked(monitor, batch, never=range(0, 2000, 2)).status == "inconclusive"


@pytest.mark.parametrize(("gaps", "status"), [(3, "fine"), (8, "needs_labels"), (33, "needs_labels")])
def test_drawn_rows_with_no_label_forbid_fine_beyond_a_few(monitor, gaps, status):
    batch = regression(2000, 2).eval("truth = said + (truth - said) / 2")
    drawn = batch.iloc[monitor.judge.harm.mean_loss.sampler.draw(batch["said"], uniforms_of(batch)).order[:100]]
    unlabelled = drawn["id"][2::3][:gaps]
    reading = monitor.check(batch, drawn[~drawn["id"].isin(unlabelled)])
    assert (reading.status, set(reading.label_next) <= set(unlabelled)) == (status, True)


def test_labels_among_many_gaps_do_not_count_as_a_sample(monitor):
    batch = regression(2000, 2)
    order = monitor.judge.harm.mean_loss.sampler.draw(batch["said"], uniforms_of(batch)).order
    for labelled in (order[:400:4], np.delete(order, np.s_[::3])):
        assert monitor.check(batch, batch.iloc[labelled]).labels_used <= 1


def test_a_harm_that_is_spread_evenly_is_seldom_put_down_to_one_of_many_columns():
    def rows(size, seed, factor):
        inputs = pd.DataFrame(np.random.default_rng([seed, 1]).random((size, 30))).add_prefix("input ")
        return regression(size, seed).eval("truth = said + @factor * (truth - said)").join(inputs)

    monitor = Monitor.fit(rows(3000, 1, 1), COLUMNS)
    assert sum(bool(monitor.check(*[rows(100, seed, 1.6)] * 2).segment) for seed in range(2, 42)) <= 1


def uniforms_of(batch):
    """As the released version draws: labels that teams already hold must keep counting."""
    hashes = pd.util.hash_pandas_object(batch["id"].astype(str), index=False).to_numpy()
    return (pd.util.hash_array(hashes) >> np.uint64(11)) / 2.0**53


def test_a_teams_own_sample_counts_only_if_it_is_said_to_be_random(monitor):
    batch = regression(2000, 2)
    labels = batch.sample(150, random_state=0)
    assert monitor.check(batch, labels).status == "needs_labels"
    reading = monitor.check(batch, labels, labels_are_random=True)
    assert (reading.status, reading.labels_used) == ("fine", 150)


def test_labels_that_prove_harm_count_however_they_were_chosen(monitor):
    batch = regression(2000, 2)
    assert monitor.check(batch, batch[-100:].assign(truth=900)).status == "hurt"


def test_a_bias_that_does_no_harm_is_called_a_bias(monitor):
    batch = regression(2000, 2)
    reading = monitor.check(batch, batch.assign(truth=batch["said"] + 5 + (batch["truth"] - batch["said"]) / 2))
    assert (reading.status, reading.notes[0].startswith("Bias"), reading.bias) == (
        "fine",
        True,
        pytest.approx(5, abs=0.4),
    )


@pytest.mark.parametrize(("where", "named"), [("shop == 'c'", "shop is c"), ("x < 0.2", "below"), ("x >= 0", None)])
def test_it_says_where_only_if_there_is_a_where(monitor, where, named):
    batch = regression(2000, 3)
    labels = batch.assign(truth=batch["said"] + (batch["truth"] - batch["said"]) * np.where(batch.eval(where), 4, 1))
    reading = monitor.check(batch, labels)
    assert (reading.status, named in str(reading.segment) if named else reading.segment is None) == ("hurt", True)
    assert reading.worst_rows[0].id == str((labels["truth"] - labels["said"]).abs().idxmax())


def test_a_small_category_far_above_its_usual_is_named_though_the_whole_is_fine():
    def rows(seed, factor):
        found = regression(4000, seed).assign(shop=lambda each: each["shop"].mask(each["id"] % 100 == 0, "kiosk"))
        errors = (found["truth"] - found["said"]) * np.where(found["shop"] == "kiosk", factor, 1)
        return found.assign(truth=found["said"] + errors)

    for usual, now, is_named in ((1, 4.8, True), (4.8, 4.8, False), (1, 1, False)):
        reading = Monitor.fit(rows(1, usual), COLUMNS).check(*[rows(2, now)] * 2)
        assert (reading.status, "whose shop is kiosk have" in reading.summary) == ("fine", is_named)
        assert not is_named or reading.segment.own_ratio == pytest.approx(4.8, rel=0.3)


def test_a_segment_that_holds_little_more_than_its_share_is_not_named(monitor):
    batch = regression(40_000, 3)
    labels = batch.assign(
        truth=batch["said"] + (batch["truth"] - batch["said"]) * np.where(batch["x"] > 0.45, 1.8, 2.2)
    )
    assert monitor.check(batch, labels).segment is None


def test_predictions_far_out_are_named_and_never_fine(monitor):
    batch = regression(400, 2)
    batch.loc[wild := range(0, 400, 50), "said"] *= 100
    assert set(monitor.check(batch).label_next[:8]) == set(map(int, monitor.check(batch).far_out)) == set(wild)
    assert label_as_asked(monitor, batch).status == monitor.check(batch, batch).status == "hurt"
    assert label_as_asked(monitor, batch, never=wild).status == "inconclusive"
    assert monitor.check(batch, batch.drop(index=wild)).status == "inconclusive"


def test_a_rare_class_whose_scores_all_became_zero():
    def rare(size, seed):
        return (
            binary(size, seed)
            .pipe(lambda rows: rows.assign(said=np.where(rows["x"] > 0.94, 0.8, 0.003)))
            .pipe(lambda rows: rows.assign(truth=np.random.default_rng(seed + 9).random(size) < rows["said"]))
        )

    batch = rare(400, 2).assign(said=0)
    reading = Monitor.fit(rare(1000, 1), COLUMNS).check(batch, batch)
    assert (reading.status, reading.prediction_drift.status) == ("hurt", "drifted")


@pytest.mark.parametrize("model", [regression, binary, classes_only])
def test_labels_copied_from_the_predictions_are_refused(model):
    batch = model(400, 2)
    with pytest.raises(DriftgateError, match="look copied"):
        Monitor.fit(model(1000, 1), COLUMNS).check(batch, batch.assign(truth=batch["said"]))


def test_a_frame_that_is_indexed_by_its_id_and_has_it_too(monitor):
    batch = regression(400, 2)
    assert monitor.check(*[batch.set_index("id", drop=False)] * 2) == monitor.check(*[batch.set_index("id")] * 2)


def test_it_loads_no_dagster():
    script = "import sys; from model_monitor import Monitor; sys.exit('dagster' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_targets_on_the_real_logs(real_data):
    found = pd.concat(harm.answers(read_log(real_data, name), draws=1) for name in harm.FIRST_EIGHT)
    assert [row for row in harm.log_rows("", found, 1) if row.is_met is not None and not row.is_met] == []


@pytest.mark.parametrize(
    ("log", "day", "status"), [("flight_delay", "2013-07-10", "hurt"), ("houses", "2015-02-02", "fine")]
)
def test_two_periods_that_a_test_for_bias_gets_wrong(real_data, log, day, status):
    log = read_log(real_data, log)
    period = next(each for each in log.periods if each["timestamp"].max() >= pd.Timestamp(day))
    assert Monitor.fit(log.reference, LOG_COLUMNS).check(period, period).status == status


def test_two_classes_that_the_reference_lacks_are_not_one():
    random = np.random.default_rng(0)
    truth = random.choice(["a", "b", "c"], 1600)
    rows = pd.DataFrame({"id": range(1600), "y": truth, "p": np.where(random.random(1600) < 0.9, truth, "a")})
    rows.loc[1400:, ["p", "y"]] = "d", "e"
    assert Monitor.fit(rows[:1000], Columns("id", "p", "y")).check(rows[1000:], rows[1000:]).status == "hurt"


@pytest.fixture
def plain():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"id": range(1500), "p": random.normal(50, 10, 1500), "shop": random.choice([*"abcdef"], 1500)})
    rows["y"] = rows["p"] + random.normal(0, 3, 1500)
    return Monitor.fit(rows[:1000], Columns("id", "p", "y")), rows[1000:].reset_index(drop=True)


def test_one_wild_label_blames_no_segment(plain):
    monitor, batch = plain
    batch.loc[7, "y"] *= 100
    reading = monitor.check(batch, batch)
    assert (reading.segment, reading.worst_rows[0].id) == (None, "1007")


def test_rounded_copies_are_copies(plain):
    monitor, batch = plain
    with pytest.raises(DriftgateError, match="look copied"):
        monitor.check(batch, batch.assign(y=batch["p"].round(2)))


def test_every_far_out_prediction_is_asked_for_before_fine(plain):
    monitor, batch = plain
    batch.loc[:9, ["p", "y"]] += 500
    batch.loc[10:14, "p"] += 200
    asked = []
    while (reading := monitor.check(batch, batch[batch["id"].isin(asked)])).label_next:
        asked += reading.label_next
    assert reading.status != "fine"
    assert set(batch["id"][:15]) <= set(asked)
