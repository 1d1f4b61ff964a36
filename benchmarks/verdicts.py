"""The whole verdict, with both of its questions, on the real logs: untouched, and spoiled in known ways."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.logs import PERIODS, TUNED_ON, arrays, read_log, task_of
from benchmarks.measure import Row
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.harm_judge import HarmJudge, Verdict

Arrays = tuple[np.ndarray, np.ndarray]
Change = Callable[[np.ndarray, np.ndarray, np.random.Generator], Arrays]


def with_more_positives(predictions: np.ndarray, truths: np.ndarray, random: np.random.Generator) -> Arrays:
    """A quarter of the negatives are dropped, which raises a rare class's rate by a third."""
    is_kept = (truths == 1) | (random.random(truths.size) < 0.75)
    return predictions[is_kept], truths[is_kept]


CHANGES: dict[str, Change] = {
    "untouched": lambda said, truths, random: (said, truths),
    "more positives": with_more_positives,
    "shuffled": lambda said, truths, random: (random.permutation(said), truths),
    "reversed": lambda said, truths, random: (said.max() + said.min() - said, truths),
    "constant": lambda said, truths, random: (np.full_like(said, said.mean()), truths),
    "x10": lambda said, truths, random: (np.minimum(10 * said, 1), truths),
    "/10": lambda said, truths, random: (said / 10, truths),
    "halved": lambda said, truths, random: (said / 2, truths),
    "zero": lambda said, truths, random: (said * 0, truths),
}
RANKED = ("untouched", "more positives", "shuffled", "reversed", "constant", "/10")
CASES = {
    **dict.fromkeys(("coupon", "churn"), (*RANKED, "x10")),
    **dict.fromkeys(("elec", "rain", "flight_late"), RANKED),
    "air_class": ("untouched", "shuffled"),
    "demand": ("untouched", "halved", "zero"),
}


def as_asked(judge: HarmJudge, predictions: np.ndarray, truths: np.ndarray, random: np.random.Generator) -> Verdict:
    uniforms, known = random.random(truths.size), np.full(truths.size, np.nan)
    while (verdict := judge.read(predictions, known, lambda: uniforms)).status == "needs_labels":
        known[verdict.ask] = truths[verdict.ask]
    return verdict


def verdicts(data: Path, name: str, change: str, *, is_sampled: bool) -> list[Verdict]:
    log, random = read_log(data, name), np.random.default_rng(21)
    task = task_of(log.reference)
    judge = HarmJudge(task, *arrays(task, log.reference), FALSE_ALARM_RATE)
    periods = (CHANGES[change](*arrays(task, rows), random) for rows in log.periods)
    return [as_asked(judge, *each, random) if is_sampled else judge.read(*each, None) for each in periods]


def counted(found: list[Verdict]) -> str:
    counts = Counter(each.status for each in found)
    return f"{counts['hurt']} hurt, {counts['fine']} fine"


def rows(data: Path) -> Iterator[Row]:
    for name, changes in CASES.items():
        for change in changes:
            whole, sampled = (verdicts(data, name, change, is_sampled=each) for each in (False, True))
            labels = np.median([each.error.counted.size for each in sampled])
            what = f"{name} ({'tuned on' if name in TUNED_ON else 'held out'}), {change}: {len(whole)} periods"
            yield Row(what, f"{counted(whole)}; sampled {counted(sampled)}, for {labels:,.0f} labels")

    regressions = [name for name in tuple(PERIODS)[:8] if task_of(read_log(data, name).reference).kind == "regression"]
    whole, sampled = (
        [v for name in regressions for v in verdicts(data, name, "untouched", is_sampled=each)]
        for each in (False, True)
    )
    unhurt = [part for every, part in zip(whole, sampled, strict=True) if every.status == "fine"]
    hurt = [part for every, part in zip(whole, sampled, strict=True) if (every.error.error_ratio or 0) > 1.5]
    for title, found in (("fine with every label", unhurt), ("above 1.5", hurt)):
        labels = np.mean([each.error.counted.size for each in found])
        yield Row(f"Regressions, sampled, {len(found)} periods {title}", f"{counted(found)}, for {labels:.0f} labels")
