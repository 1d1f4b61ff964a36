"""Whether a batch's mean loss is above the usual: by `ratio_test` with every label, and by `betting` with a sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from drift_core.statistics.values import Floats
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.betting import BettingTest
from model_monitor.method.draw import Sample, Sampler
from model_monitor.method.ratio_test import UNSEEN_ERRORS, RatioTest
from model_monitor.method.verdicts import EVERY_LABEL, FIRST_ASK, HURT_RATIO, ErrorAnswer, Measure, Status


@dataclass(frozen=True)
class HarmCheck:
    """All that the check needs of the reference. Losses are NaN where there is no label."""

    usual_loss: float
    sampler: Sampler
    test: RatioTest

    @classmethod
    def fit(
        cls, scores: Floats, losses: Floats, *, is_regression: bool, false_alarm_rate: float = FALSE_ALARM_RATE
    ) -> Self:
        """On ordinary rows that the model did not learn from."""
        sampler = Sampler.fit(scores, losses / losses.mean(), is_regression=is_regression)
        return cls(float(losses.mean()), sampler, RatioTest(losses.size, sampler.squared_cv, false_alarm_rate))

    def on_every_label(self, scores: Floats, losses: Floats) -> ErrorAnswer:
        z = losses / self.usual_loss
        counted, far_out = np.flatnonzero(np.isfinite(z)), self.sampler.far_out(scores)
        ratio, unseen = float(z[counted].mean()), far_out[np.isnan(z[far_out])][:FIRST_ASK]
        own_squared_cv = float(z[counted].var()) / ratio**2 if ratio else 0
        down, up = self.test.factors(counted.size, self.test.pooled(counted.size, own_squared_cv))
        status: Status = "hurt" if ratio / down > HURT_RATIO else "inconclusive"
        if ratio <= HURT_RATIO and not unseen.size:
            status = "fine"
        return ErrorAnswer(
            status=status,
            has_every_label=True,
            measure=Measure(ratio, max(own_squared_cv, self.test.squared_cv) / counted.size),
            interval=(ratio / down, max(ratio, UNSEEN_ERRORS * self.test.squared_cv / counted.size) * up),
            counted=counted,
            stands_for=np.full(counted.size, z.size / counted.size),
            ask=unseen if status != "hurt" else unseen[:0],
        )

    def on_sample(self, sample: Sample, losses: Floats) -> ErrorAnswer:
        return BettingTest(self.test, sample, losses / self.usual_loss).answer()

    def ask_until_answered(self, scores: Floats, losses: Floats, uniforms: Floats) -> ErrorAnswer:
        """As a team would, given every row's loss but shown only those that are asked for."""
        draw, known = self.sampler.draw(scores, uniforms), np.full(losses.size, np.nan)
        while np.isfinite(known).mean() < EVERY_LABEL:
            test = BettingTest(self.test, Sample(draw, np.isfinite(known)), known / self.usual_loss)
            if test.status != "needs_labels":
                return test.answer()
            known[test.ask] = losses[test.ask]
        return self.on_every_label(scores, known)
