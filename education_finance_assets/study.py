"""Everything that one run works from: the verified release, the policy, the decisions and the output folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, cast

from drift_core.errors import UsageError
from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import Folder
from drift_core.storage.lineage import code_version, source_fingerprint
from drift_core.storage.store import ArtifactStore
from education_finance_assets.decision_file import read_decisions
from education_finance_assets.method.decisions import Decision
from education_finance_assets.method.declarations import Declarations, declare
from education_finance_assets.method.drift_report import DriftReport
from education_finance_assets.method.gates.window import ChosenWindow, History, Policy
from education_finance_assets.method.lists.queue import require_supported
from education_finance_assets.method.model.features import Features, build_features
from education_finance_assets.method.registry import Registry
from education_finance_assets.releases.release import Release, ReleaseIdentity
from education_finance_assets.settings import EducationSettings

_KINDS = {
    "release": ReleaseIdentity,
    "declarations": Declarations,
    "features": Features,
    "baselines": Registry,
    "drift_report": DriftReport,
}


@dataclass(frozen=True)
class Study:
    settings: EducationSettings
    release: Release
    policy: Policy
    decisions: tuple[Decision, ...]
    folder: Folder

    @classmethod
    def open(cls, settings: EducationSettings, chosen_window: ChosenWindow | None = None) -> Self:
        """Refuses a wrong use or a bad release. Writes nothing."""
        require_supported(settings.intended_use)
        release = settings.open_release()
        policy = Policy(release.identity.founding_through_year, settings.limits, chosen_window)
        return cls(settings, release, policy, read_decisions(settings.decisions_path), Folder(settings.output_location))

    @property
    def years(self) -> tuple[int, ...]:
        return self.release.identity.years

    @property
    def store(self) -> ArtifactStore:
        namespace = f"release-{self.release.identity.manifest_sha256[:16]}"
        return ArtifactStore(self.folder, namespace, _KINDS, self._stamp)

    def is_founding(self, year: int) -> bool:
        return year <= self.policy.founding_through_year

    def require_year(self, year: int) -> None:
        if year not in self.years:
            raise UsageError(f"The release has no year {year}. Choose from {', '.join(map(str, self.years))}.")

    def require_scored_year(self, year: int) -> None:
        self.require_year(year)
        if self.is_founding(year):
            raise UsageError(
                f"{year} is a founding year: it is learned from, and never scored. "
                f"Choose a year after {self.policy.founding_through_year}."
            )

    def declarations(self, year: int) -> Declarations:
        self.require_year(year)
        return declare(year, self.release.rows(year))

    def features(self, declarations: Declarations) -> Features:
        return build_features(declarations, self._decisions_about(declarations.year))

    def history(self, year: int, stored: Mapping[str, Features]) -> History:
        """Features through `year`. Years that aren't stored are derived, so no run waits for another."""
        self.require_year(year)
        return {
            past: stored.get(str(past)) or self.features(self.declarations(past)) for past in self.years if past <= year
        }

    def registry(self, year: int) -> Registry:
        return cast(Registry, self.store.load("baselines", str(year)))

    def drift_report(self, year: int) -> DriftReport:
        return cast(DriftReport, self.store.load("drift_report", str(year)))

    def inputs_id(self, year: int) -> str:
        """Changes when the year must be judged again."""
        decisions = [self._decisions_about(past) for past in self.years if past <= year]
        return fingerprint(self.release.identity.manifest_sha256, self.policy.limits, year, decisions)

    def _decisions_about(self, year: int) -> list[Decision]:
        return [decision for decision in self.decisions if decision.year == year and not self.is_founding(year)]

    def _stamp(self, asset: str, partition: str | None) -> str:
        built_from: list[object] = [self.release.identity, code_version(), source_fingerprint(), asset, partition]
        if partition and asset == "features":
            built_from.append(self._decisions_about(int(partition)))
        if partition and asset in ("baselines", "drift_report"):
            built_from += [self.inputs_id(int(partition)), self.policy.chosen_window]
        return fingerprint(built_from)
