"""Declared shares that are impossible, or on the wrong side of a legal line. They need no model, and enter no score."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from drift_core.tables.cells import as_number
from education_finance_assets.method.declarations import (
    CONSTITUTIONAL_MINIMUM_PCT,
    EDUCATION_SHARE,
    FUNDEB_PAY_SHARE,
    FUNDEB_UNSPENT_SHARE,
    MDE_SHARE,
    Declarations,
)

# Both from Law 14.113 of 2020, which renewed the fund from 2021.
FUNDEB_PAY_MINIMUM_PCT = 70
FUNDEB_UNSPENT_LIMIT_PCT = 10
FUNDEB_RULES_SINCE = 2021


@dataclass(frozen=True)
class Rule:
    name: str
    column: str
    is_met: Callable[[pd.Series], pd.Series]
    since: int = 0


RULES = (
    Rule("impossible_share", EDUCATION_SHARE, lambda share: (share <= 0) | (share > 100)),
    Rule("impossible_share", MDE_SHARE, lambda share: (share <= 0) | (share > 100)),
    # These can pass 100, with money left from the year before.
    Rule("impossible_share", FUNDEB_PAY_SHARE, lambda share: share < 0),
    Rule("impossible_share", FUNDEB_UNSPENT_SHARE, lambda share: share < 0),
    Rule("mde_below_minimum", MDE_SHARE, lambda share: share < CONSTITUTIONAL_MINIMUM_PCT),
    Rule(
        "fundeb_pay_below_minimum", FUNDEB_PAY_SHARE, lambda share: share < FUNDEB_PAY_MINIMUM_PCT, FUNDEB_RULES_SINCE
    ),
    Rule(
        "fundeb_unspent_above_limit",
        FUNDEB_UNSPENT_SHARE,
        lambda share: share > FUNDEB_UNSPENT_LIMIT_PCT,
        FUNDEB_RULES_SINCE,
    ),
)


def apply_rules(declarations: Declarations) -> pd.DataFrame:
    """`rule`, `column` and `value` for each rule that a row meets, indexed as the rows are."""
    shares = declarations.rows.reindex(columns=sorted({rule.column for rule in RULES})).apply(as_number)
    return pd.concat(
        pd.DataFrame({"rule": rule.name, "column": rule.column, "value": values[rule.is_met(values)]})
        for rule in RULES
        if declarations.year >= rule.since
        for values in [shares[rule.column]]
    )
