"""Everything that one run of the lab works from: the data, the seed and the output folder."""

from dataclasses import dataclass
from functools import cached_property

from california_drift_lab import sources
from california_drift_lab.method.calibration import Calibration
from california_drift_lab.method.grid import BatchResult
from california_drift_lab.method.harm import UsualErrors
from california_drift_lab.method.housing import Housing, Split, content_hash
from california_drift_lab.method.models import Importance, Predictions
from california_drift_lab.method.scenarios import Draws
from california_drift_lab.method.scoreboard import Scoreboard
from california_drift_lab.method.stress import StressResults
from california_drift_lab.settings import LabSettings
from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import Folder
from drift_core.storage.lineage import code_version, source_fingerprint
from drift_core.storage.store import ArtifactStore

_SEEDLESS_KINDS = {
    "housing": Housing,
    "split": Split,
    "price_models": Predictions,
    "importance": Importance,
    "calibration": Calibration,
}
_KINDS = _SEEDLESS_KINDS | {
    "batch_draws": Draws,
    "usual_error": UsualErrors,
    "batch_results": BatchResult,
    "scoreboard": Scoreboard,
    "stress_results": StressResults,
}


@dataclass(frozen=True)
class Lab:
    settings: LabSettings

    @cached_property
    def pinned_sha256(self) -> str:
        return content_hash(sources.generate()) if self.settings.sample else sources.CALIFORNIA_SHA256

    @cached_property
    def housing(self) -> Housing:
        if self.settings.sample:
            return Housing(sources.generate(), self.pinned_sha256)
        rows = sources.read_statlib(self.settings.data) if self.settings.data else sources.download()
        return Housing(rows, self.pinned_sha256)

    @cached_property
    def store(self) -> ArtifactStore:
        return ArtifactStore(Folder(self.settings.output_location), "lab", _KINDS, self._stamp)

    @property
    def title(self) -> str:
        return "SAMPLE of generated districts" if self.settings.sample else "California housing, 1990 census"

    @property
    def lineage(self) -> dict[str, object]:
        return {
            "data": self.title,
            "data_sha256": self.pinned_sha256,
            "is_sample": self.settings.sample,
            "seed": self.settings.seed,
            "code_commit": code_version(),
        }

    def _stamp(self, asset: str, partition: str | None) -> str:
        seed = None if asset in _SEEDLESS_KINDS else self.settings.seed
        return fingerprint(self.pinned_sha256, seed, source_fingerprint(), asset, partition)
