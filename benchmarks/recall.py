"""How many errors planted in the real declarations reach each list. This is recall on planted errors, not accuracy."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import Row
from drift_core.storage.encoding import sha256
from education_finance_assets.method.decisions import Acceptance, Quarantine
from education_finance_assets.method.declarations import VALUE
from education_finance_assets.method.gates.window import History, replay
from education_finance_assets.method.lists.own_history import score_changes
from education_finance_assets.method.model.features import FEATURE, set_aside
from education_finance_assets.method.model.peer_model import is_signal
from education_finance_assets.method.registry import build_registry
from education_finance_assets.settings import EducationSettings
from education_finance_assets.study import Study

FACTORS = {"x2": 2, "/2": 0.5, "x10": 10, "/10": 0.1, "x1.5": 1.5}
# Every usable row gets its error once, a hundredth of them at a time.
ROUNDS = 100


def decided_study(release: Path, scratch: Path) -> Study:
    """The real release with the two decisions that give every year a queue."""
    pin = sha256((release / "release_manifest.json").read_bytes())
    study = Study.open(EducationSettings(release_dir=release, manifest_sha256=pin, decisions=scratch / "none.toml"))
    rows = study.declarations(2023)
    choice = "education_share_of_total_expenditure_pct=0"
    quarantine = Quarantine.make(rows, study.features(rows).is_quarantined, choice, "benchmark", "A")
    study = replace(study, decisions=(quarantine,))
    history = study.history(2024)
    verdict = replay(2025, history, study.policy).verdicts[-1]
    acceptance = Acceptance.make(study.declarations(2024), verdict.failure(history[2023]), "benchmark", "B")
    return replace(study, decisions=(*study.decisions, acceptance))


def recall(study: Study, history: History, year: int, factor: float) -> np.ndarray:
    """The share of planted errors in the peer list, and in the own-history list."""
    registry, features = build_registry(year, history, study.policy), history[year]
    found = []
    for start in range(ROUNDS):
        planted = np.flatnonzero(features.rows[FEATURE].notna())[start::ROUNDS]
        rows = features.rows.copy()
        rows.loc[planted, VALUE] *= factor
        spoiled = set_aside(replace(features, rows=rows), features.is_quarantined)
        own = score_changes(spoiled, [history[past] for past in registry.window.years])["robust_z"].to_numpy()[planted]
        peers = registry.peer_model.score(spoiled.rows)[planted]
        found.append([is_signal(z).mean() for z in (peers, own)])
    return np.mean(found, axis=0)


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        study = decided_study(data / "siope-2021-2025", Path(scratch))
    history, years = study.history(2025), study.years[1:]
    for name, factor in FACTORS.items():
        by_year = np.array([recall(study, history, year, factor) for year in years]).T
        peers, own = (" ".join(f"{share:.1%}" for share in shares) for shares in by_year)
        target = ("own past: 95% each year", bool(by_year[1].min() >= 0.95)) if name in ("x2", "/2") else ()
        measured = f"peers {peers}; own past {own}"
        yield Row(f"Recall of planted {name}, {years[0]} to {years[-1]}", measured, *target)
    sizes = [
        is_signal(
            score_changes(history[year], [history[past] for past in history if past < year])["robust_z"].to_numpy()
        ).sum()
        / len(history[year].usable)
        for year in years
    ]
    shown = " ".join(f"{size:.1%}" for size in sizes)
    yield Row("Own-past list, share of an untouched year", shown, "at most 2.5%", max(sizes) <= 0.025)
