"""A year's lists as one: an entry per municipality, with every reason for which it is there."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from drift_core.display.language import LANGUAGES, Language, Text, number
from education_finance_assets.method.declarations import CODE, CONSTITUTIONAL_MINIMUM_PCT, NAME, POPULATION, STATE
from education_finance_assets.method.lists.rules import FUNDEB_PAY_MINIMUM_PCT, FUNDEB_UNSPENT_LIMIT_PCT
from education_finance_assets.outputs.documents import QUEUE_LISTS, Document
from education_finance_assets.words import mark, name_of, text

LIST_TITLES = {
    "review_queue": mark("Unlike their peers"),
    "own_history_signals": mark("Unlike their own past"),
    "rule_signals": mark("Shares to check"),
    "unusable_declarations": mark("Zero or missing"),
    "absent": mark("Absent"),
}
_RULES = {
    "impossible_share": (mark("Declared {value:,.2f}% as its {indicator}, which is not a possible share."), None),
    "mde_below_minimum": (
        mark("Declared {value:,.2f}% as its {indicator}. The minimum is {line}%."),
        CONSTITUTIONAL_MINIMUM_PCT,
    ),
    "fundeb_pay_below_minimum": (
        mark("Declared {value:,.2f}% as its {indicator}. The minimum is {line}%."),
        FUNDEB_PAY_MINIMUM_PCT,
    ),
    "fundeb_unspent_above_limit": (
        mark("Declared {value:,.2f}% as its {indicator}. The limit is {line}%."),
        FUNDEB_UNSPENT_LIMIT_PCT,
    ),
}


@dataclass(frozen=True)
class Entry:
    year: int
    # Its rows on each list that it is on, as review_queue.json has them.
    rows: Mapping[str, list[Document]]

    @cached_property
    def _first(self) -> Document:
        return next(iter(self.rows.values()))[0]

    @property
    def code(self) -> str:
        return str(self._first[CODE])

    @property
    def name(self) -> str:
        return str(self._first[NAME] or self.code)

    @property
    def state(self) -> str:
        return str(self._first[STATE])

    @property
    def peer_group(self) -> str:
        return str(self._first["peer_group"])

    @property
    def population(self) -> int | None:
        return self._first[POPULATION] or None

    @property
    def declared_brl(self) -> float | None:
        return self._first.get("declared_brl")

    @property
    def against_peers(self) -> float | None:
        """What it declared, as a multiple of what its peers did."""
        peers = self._first.get("peer_median_brl")
        return self.declared_brl / peers if peers and self.declared_brl and self.declared_brl > 0 else None

    @property
    def grounds(self) -> dict[str, float | None]:
        """The lists that it is on, and the rules that it meets, each with the share that it declared."""
        rules = {f"{row['rule']}:{row['column']}": row["value"] for row in self.rows.get("rule_signals", [])}
        return dict.fromkeys(self.rows) | rules

    @property
    def unusualness(self) -> float:
        """Only for the order of reading. A return to normal comes after everything."""
        rows = [row for rows in self.rows.values() for row in rows]
        return float(max(-1 if row.get("is_back_to_normal") else abs(row.get("robust_z", 0)) for row in rows))

    def reasons(self, has_own_baseline: bool) -> Iterator[Text]:
        for row in self.rows.get("review_queue", []):
            yield _unlike_peers(row, has_own_baseline)
        yield from map(_unlike_own_past, self.rows.get("own_history_signals", []))
        for row in self.rows.get("rule_signals", []):
            template, line = _RULES[row["rule"]]
            yield text(template, value=row["value"], indicator=name_of(row["column"]), line=line)
        for row in self.rows.get("unusable_declarations", []):
            if row["declared_brl"] is None:
                yield text("Declared no investment per student.")
            else:
                yield text("Declared {value} per student, which can't be compared.", value=reais(row["declared_brl"]))
        for row in self.rows.get("absent", []):
            yield text("Has no declaration for {year}. Its last was for {last}.", year=self.year, last=row["past_year"])


@dataclass(frozen=True)
class WorkList:
    """From review_queue.json and municipalities.json."""

    queue: Document
    roster: Document

    @property
    def year(self) -> int:
        return int(self.queue["year"])

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """By code, the most unusual first."""
        rows: dict[str, dict[str, list[Document]]] = {}
        for name in QUEUE_LISTS:
            for row in self.queue[name]:
                rows.setdefault(row[CODE], {}).setdefault(name, []).append(row)
        found = sorted(
            (Entry(self.year, each) for each in rows.values()), key=lambda each: (-each.unusualness, each.code)
        )
        return {entry.code: entry for entry in found}

    @cached_property
    def declared_brl(self) -> dict[str, float | None]:
        """Of every municipality, listed or not."""
        everyone = self.roster["municipalities"]
        return dict(zip(everyone[CODE], everyone["declared_brl"], strict=True))

    @cached_property
    def quarantined(self) -> set[str]:
        everyone = self.roster["municipalities"]
        return {
            code for code, status in zip(everyone[CODE], everyone["status"], strict=True) if status == "quarantined"
        }

    @cached_property
    def counts(self) -> dict[str, Counter[str]]:
        """By state: how many were `screened`, `quarantined`, `unusable` and `absent`, and how many are `listed`."""
        everyone, counts = self.roster["municipalities"], dict[str, Counter[str]]()
        listed = Counter((entry.state, "listed") for entry in self.entries.values())
        for (state, status), count in (Counter(zip(everyone[STATE], everyone["status"], strict=True)) + listed).items():
            counts.setdefault(state, Counter())[status] = count
        return counts

    def find(self, code: str) -> str | None:
        """The municipality's code as this year has it, with or without IBGE's seventh digit."""
        if code in self.declared_brl:
            return code
        return code[:6] if code[:6] in self.declared_brl else self._by_six_digits.get(code)

    @cached_property
    def _by_six_digits(self) -> dict[str, str]:
        return {code[:6]: code for code in self.declared_brl}

    def reasons(self, entry: Entry) -> list[Text]:
        return list(entry.reasons(entry.peer_group in self.roster["groups_with_own_baseline"]))

    def listed_in(self, entry: Entry) -> list[int]:
        return list(self.roster["listed"][entry.code]["listed_in"])

    def as_row(self, entry: Entry, language: Language) -> Document:
        """For a spreadsheet."""
        return {
            "year": self.year,
            CODE: entry.code,
            NAME: entry.name,
            STATE: entry.state,
            "peer_group": entry.peer_group,
            POPULATION: entry.population,
            "declared_brl": entry.declared_brl,
            "reasons": " ".join(reason[language] for reason in self.reasons(entry)),
            "listed_in": self.listed_in(entry),
        }


def reais(value: float) -> Text:
    return (
        text("R$\N{NO-BREAK SPACE}{value:,.0f}", value=value)
        if abs(value) >= 100
        else text("R$\N{NO-BREAK SPACE}{value:,.2f}", value=value)
    )


def _unlike_peers(row: Document, has_own_baseline: bool) -> Text:
    value, peers = row["declared_brl"], row["peer_median_brl"]
    if not has_own_baseline:
        side = text("far above") if row["direction"] == "above" else text("far below")
        return text(
            "Declared {value} per student, {side} the country as a whole. It has too few peers to judge by.",
            value=reais(value),
            side=side,
        )
    return text(
        "Declared {value} per student, {times} times the {peers} that similar municipalities typically declared.",
        value=reais(value),
        times=_multiple(value / peers),
        peers=reais(peers),
    )


def _unlike_own_past(row: Document) -> Text:
    figures = {"value": reais(row["declared_brl"]), "past": reais(row["past_brl"]), "year": row["past_year"]}
    if row["is_back_to_normal"]:
        return text("Back to normal after last year's value: {value} per student, after {past} in {year}.", **figures)
    return text(
        "Declared {value} per student, after {past} in {year}. Its own past and its state suggested about {expected}.",
        **figures,
        expected=reais(row["expected_brl"]),
    )


def _multiple(ratio: float) -> Text:
    digits = max(1 - math.floor(math.log10(ratio)), 0)
    return Text({language: number(ratio, f",.{digits}f", language) for language in LANGUAGES})
