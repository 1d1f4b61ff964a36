"""How one column of a batch differs from its reference. `steady` means compared, and alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from drift_core.statistics.psi import PSI_LINE, psi_of_shares
from drift_core.statistics.values import MIN_VALUES
from model_monitor.method.category_drift import CategoryProfile
from model_monitor.method.drift_signs import Comparison, Sign, has_jumped, is_beyond_chance
from model_monitor.method.number_drift import NumberProfile
from model_monitor.method.rows import Kind, Values

# How often noise alone may flag any column of a batch, and about how many tests each column has.
ALPHA, TESTS_PER_COLUMN = 0.01, 4
# A move in the share of blanks that is drift, and a rise that looks broken.
BLANKS_LINE, BROKEN_BLANKS = 0.10, 0.5
# A sign that the reference's own periods showed is drift only beyond this many times its size there.
ORDINARY_MARGIN = 1.5


def alpha_per_test(columns: int) -> float:
    """Bonferroni's correction."""
    return ALPHA / (TESTS_PER_COLUMN * columns)


@dataclass(frozen=True)
class ColumnDrift:
    column: str
    kind: Kind
    status: Literal["drifted", "steady", "cannot_be_evaluated"]
    # Why it is not steady, in words.
    reasons: tuple[str, ...]
    # Beyond what a new kind of row would do.
    looks_broken: bool
    psi: float | None
    psi_line: float | None
    ks: float | None
    blanks_in_reference: int
    blanks_in_batch: int
    # The rise in the share of blanks.
    missingness_delta: float
    # Infinities count as out of range too.
    out_of_range: int
    infinities: int
    new_categories: tuple[str, ...]

    @property
    def remarks(self) -> list[str]:
        """The reasons, and what is worth a look even in a steady column."""
        counts = {"infinite": self.infinities, "new": ", ".join(self.new_categories)}
        return [*self.reasons, *(f"{what}: {found}" for what, found in counts.items() if found)]


class ColumnProfile:
    """A column of the reference. `alpha` is how often noise alone may make one of its tests ring."""

    def __init__(self, title: str, kind: Kind | None, values: Values, alpha: float) -> None:
        self.title, self._kind, self._alpha = title, kind, alpha
        self._rows, self._blanks = len(values), _count_blanks(values)
        self._numbers = self._categories = None
        self._ordinary: dict[str, float] = {}
        if self._rows - self._blanks and kind != "time":
            if isinstance(values, pd.Categorical):
                self._categories = CategoryProfile(values, alpha)
            elif np.isfinite(values).any():
                self._numbers = NumberProfile(values, alpha)

    def learn(self, periods: Sequence[Values]) -> None:
        """From the reference's own periods. What two of them showed is ordinary; one alone may have been a fault."""
        sizes = defaultdict(list)
        for values in periods:
            found, psi, _ = self._tested(values, with_ks=False)
            for kind, size in ({"psi": psi or 0} | {sign.kind: sign.size for sign in found.signs}).items():
                sizes[kind].append(size)
        self._ordinary = {kind: ORDINARY_MARGIN * sorted(each)[-2] for kind, each in sizes.items() if len(each) > 1}

    def compare(self, values: Values, *, with_ks: bool = True) -> ColumnDrift:
        """KS is only reported, and costs more than all the tests together."""
        found, psi, line = self._tested(values, with_ks)
        signs = [sign for sign in found.signs if sign.size > self._ordinary.get(sign.kind, 0)]
        signs.sort(key=lambda sign: not sign.looks_broken)
        blanks = _count_blanks(values)
        return ColumnDrift(
            column=self.title,
            kind=self._kind or ("categorical" if isinstance(values, pd.Categorical) else "numeric"),
            status="drifted" if signs else "cannot_be_evaluated" if found.obstacle else "steady",
            reasons=tuple(sign.reason for sign in signs) or ((found.obstacle,) if found.obstacle else ()),
            looks_broken=any(sign.looks_broken for sign in signs),
            psi=psi,
            psi_line=line and max(line, self._ordinary.get("psi", 0)),
            ks=found.ks,
            blanks_in_reference=self._blanks,
            blanks_in_batch=blanks,
            missingness_delta=blanks / len(values) - self._blanks / self._rows,
            out_of_range=found.out_of_range,
            infinities=found.infinities,
            new_categories=found.new_categories,
        )

    def _tested(self, values: Values, with_ks: bool) -> tuple[Comparison, float | None, float | None]:
        """With the PSI, and its line."""
        rows, blanks = len(values), _count_blanks(values)
        sizes = self._rows - self._blanks, rows - blanks
        found = self._compare_present(values, with_ks) if sizes[1] else Comparison()
        psi = line = None
        if min(sizes) < MIN_VALUES:
            found.signs, found.obstacle = [], f"a side has fewer than {MIN_VALUES} values"
        elif found.shares and not found.obstacle:
            # On few rows noise alone passes the usual line: PSI is then about chi-squared, scaled by the sizes.
            noise = _chi_squared_line(max(found.shares[0].size - 1, 1), self._alpha) * (1 / sizes[0] + 1 / sizes[1])
            psi, line = float(psi_of_shares(*found.shares)), max(PSI_LINE, float(noise))
            if psi > line:
                found.signs.append(Sign("psi", psi, "its distribution moved"))

        counts, rise = (self._blanks, self._rows, blanks, rows), blanks / rows - self._blanks / self._rows
        is_far = abs(rise) > BLANKS_LINE and is_beyond_chance(*counts, self._alpha)
        if min(rows, self._rows) >= MIN_VALUES and (is_far or has_jumped(*counts, self._alpha)):
            reason = f"{blanks / rows:.0%} of it is blank, against {self._blanks / self._rows:.0%} before"
            found.signs.insert(0, Sign("blanks", abs(rise), reason, looks_broken=rise > BROKEN_BLANKS))
        return found, psi, line

    def _compare_present(self, values: Values, with_ks: bool) -> Comparison:
        if isinstance(values, pd.Categorical):
            if self._categories:
                return self._categories.compare(values)
        elif self._numbers:
            return self._numbers.compare(values, with_ks)
        return Comparison(
            obstacle="it is a time column, and was set aside" if self._kind == "time" else "it had no values"
        )


@cache
def _chi_squared_line(degrees_of_freedom: int, alpha: float) -> float:
    return float(special.chdtri(degrees_of_freedom, alpha))


def _count_blanks(values: Values) -> int:
    return int(np.count_nonzero(values.codes < 0 if isinstance(values, pd.Categorical) else np.isnan(values)))
