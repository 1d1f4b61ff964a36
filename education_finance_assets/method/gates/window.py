"""Which years a year is trained on and compared against. A blocked year is never among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from drift_core.errors import DriftgateError
from education_finance_assets.method.gates.limits import Limits
from education_finance_assets.method.gates.verdict import Verdict, judge
from education_finance_assets.method.model.features import Features
from education_finance_assets.method.model.peer_model import fit_peer_model

# Each year's features, up to and including the year in hand.
History = Mapping[int, Features]


@dataclass(frozen=True)
class ChosenWindow:
    train_through_year: int
    evaluation_year: int


@dataclass(frozen=True)
class Policy:
    """Everything besides the years' features that decides a year's window and verdict."""

    founding_through_year: int
    limits: Limits
    chosen_window: ChosenWindow | None = None


@dataclass(frozen=True)
class Window:
    training_years: tuple[int, ...]
    reference_year: int
    is_chosen_by_hand: bool = False

    @property
    def years(self) -> list[int]:
        return sorted({*self.training_years, self.reference_year})


@dataclass(frozen=True)
class Replay:
    trusted_years: tuple[int, ...]
    verdicts: tuple[Verdict, ...]
    window: Window


def replay(year: int, history: History, policy: Policy) -> Replay:
    """Run the gates over the years before `year`. No stored verdict is read, so run order can't matter."""
    trusted: list[int] = []
    verdicts: list[Verdict] = []
    for earlier in sorted(past for past in history if past < year):
        if earlier <= policy.founding_through_year:
            require_sound_founding(history[earlier])
            trusted.append(earlier)
            continue
        window = _latest_window(trusted)
        model = fit_peer_model([history[past] for past in window.training_years])
        verdicts.append(judge(history[earlier], history[window.reference_year], model, policy.limits))
        if not verdicts[-1].is_blocked:
            trusted.append(earlier)
    chosen = policy.chosen_window
    window = _window_by_hand(chosen, trusted) if chosen else _latest_window(trusted)
    return Replay(tuple(trusted), tuple(verdicts), window)


def require_sound_founding(year: Features) -> None:
    if year.problems:
        listed = "".join(f"\n  {problem}" for problem in year.problems)
        raise DriftgateError(
            f"The founding year {year.year} fails the schema gate, so there is nothing to learn from. "
            f"Mend these rows and pin the release again:{listed}"
        )


def _latest_window(trusted: Sequence[int]) -> Window:
    return Window(tuple(trusted[:-1] or trusted), trusted[-1])


def _window_by_hand(chosen: ChosenWindow, trusted: Sequence[int]) -> Window:
    if chosen.evaluation_year not in trusted:
        raise DriftgateError(
            f"The evaluation year {chosen.evaluation_year} is blocked, so it can't be compared against. "
            f"The trusted years are {', '.join(map(str, trusted))}."
        )
    training = tuple(year for year in trusted if year <= chosen.train_through_year)
    return Window(training, chosen.evaluation_year, is_chosen_by_hand=True)
