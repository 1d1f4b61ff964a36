"""What the check found in one batch, and the sentences that say it. Each is built from the same figures."""

from collections.abc import Hashable
from dataclasses import dataclass

from model_monitor.method.column_drift import ColumnDrift
from model_monitor.method.harm_check import BAD_RATIO, HURT_RATIO, Status
from model_monitor.method.segments import Segment
from model_monitor.method.task import Task

INPUTS_PROVE_NOTHING = "Inputs and predictions can neither prove harm nor rule it out. Only labels can."


@dataclass(frozen=True)
class WrongRow:
    id: str
    prediction: float | str
    target: float | str
    loss: float


@dataclass(frozen=True)
class Reading:
    """One batch, as `Monitor.check` found it.

    Attributes:
        status: `hurt`, `fine`, `inconclusive` or `needs_labels`.
        error_ratio: The batch's mean loss over the reference's. None until there are labels that count.
        error_ratio_interval: The ratios that chance, in the labels and in the reference, leaves possible.
        label_next: The ids to label next, as the batch has them.
        input_drift: Each input against the reference: any that looks broken first, then by importance.
        segment: Where the extra loss lies, if the model is hurt and one part of a column holds most of it.
        worst_rows: The labelled rows with the largest loss, unless the model is fine.
        far_out: The ids of predictions far outside the reference's range, the furthest first.
        bias: How far true values lie above predictions on average. It is not harm.
        mix_ratio: The error ratio that predictions like these would usually have.
        evidence: The logarithm of the wealth of the bets on harm, after each drawn label.
    """

    status: Status
    task: Task
    rows: int
    error_ratio: float | None
    error_ratio_interval: tuple[float, float] | None
    has_every_label: bool
    usual_error: float
    labels_used: int
    labels_not_counted: int
    label_next: tuple[Hashable, ...]
    input_drift: tuple[ColumnDrift, ...]
    prediction_drift: ColumnDrift
    segment: Segment | None
    worst_rows: tuple[WrongRow, ...]
    far_out: tuple[str, ...]
    bias: float | None
    mix_ratio: float
    evidence: tuple[float, ...]
    notes: tuple[str, ...]

    @property
    def broken_feeds(self) -> list[ColumnDrift]:
        return [each for each in (*self.input_drift, self.prediction_drift) if each.looks_broken]

    @property
    def feed_warning(self) -> str | None:
        signs = "; ".join(f"in {each.column}, {each.reasons[0]}" for each in self.broken_feeds)
        return f"The feed looks broken: {signs}." if signs else None

    @property
    def summary(self) -> str:
        return " ".join(filter(None, (self.feed_warning, self.verdict, self.measurement, str(self.segment or ""))))

    @property
    def verdict(self) -> str:
        if self.status == "needs_labels":
            return f"NO ANSWER YET: label {len(self.label_next)} more rows."
        if self.status == "hurt":
            return f"HURT: the error is above {HURT_RATIO} times the usual, by more than chance explains."
        if self.status == "fine" and self.has_every_label:
            return f"FINE: the error is at most {HURT_RATIO} times the usual."
        if self.status == "fine":
            return f"FINE: {BAD_RATIO} times the usual error or more is ruled out, unless it lies in a few wild rows."
        if self.label_next:
            return "INCONCLUSIVE: some predictions are far outside the reference's range, and have no label."
        if self.has_every_label:
            return f"INCONCLUSIVE: the error is above {HURT_RATIO} times the usual, but chance could explain that."
        return "INCONCLUSIVE: these labels neither show harm nor rule it out."

    @property
    def measurement(self) -> str:
        if self.error_ratio is None or self.error_ratio_interval is None:
            return INPUTS_PROVE_NOTHING
        low, high = map(as_ratio, self.error_ratio_interval)
        basis = f"on {self.labels_used:,} of {self.rows:,} rows"
        title = "Error ratio" if self.has_every_label else "Estimated error ratio"
        return f"{title}: {as_ratio(self.error_ratio)} ({low} to {high}), {basis}."

    @property
    def next_step(self) -> str:
        first = "Check the feed first. " if self.broken_feeds else ""
        if self.label_next:
            stuck = " Take any that can never have one out of the batch." if self.labels_not_counted else ""
            return (
                f"{first}Add the true values of the rows that it lists to the labels, and run the check again.{stuck}"
            )
        if self.status == "hurt":
            return f"{first}Read the worst rows. If their labels and inputs are right, mend or retrain the model."
        if self.status == "fine":
            return first.strip() or "Nothing. Check the next batch when it comes."
        more = (
            "Check a larger batch, or against a larger reference."
            if self.has_every_label
            else "Label every row, or watch the next batches."
        )
        return f"{first}{more}"


def as_ratio(ratio: float) -> str:
    """With the digits that it takes not to look like a line that it is only near."""
    digits = 2
    while digits < 6 and any(ratio != line and round(ratio, digits) == line for line in (HURT_RATIO, BAD_RATIO)):
        digits += 1
    return f"{ratio:,.{digits}f}" if ratio < 1e6 else f"{ratio:.2g}"
