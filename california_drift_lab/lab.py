"""Everything that one run of the lab works from: the data, the seed and the output folder."""

from dataclasses import dataclass, field
from functools import cached_property

from california_drift_lab import sources
from california_drift_lab.method.calibration import Calibration
from california_drift_lab.method.grid import GRID, BatchResult
from california_drift_lab.method.harm import UsualErrors
from california_drift_lab.method.housing import Housing, Split, content_hash
from california_drift_lab.method.models import Importance, Predictions
from california_drift_lab.method.scenarios import Draws
from california_drift_lab.method.scoreboard import Scoreboard
from california_drift_lab.method.stress import StressResults
from california_drift_lab.settings import LabSettings
from drift_core.storage.encoding import fingerprint
from drift_core.storage.folder import Folder
from drift_core.storage.lineage import Code
from drift_core.storage.store import ArtifactStore

# What shapes a result. A change to anything else makes nothing out of date.
CODE = Code(
    (
        "california_drift_lab/defs/assets.py",
        "california_drift_lab/lab.py",
        "california_drift_lab/method",
        "california_drift_lab/outputs",
        "california_drift_lab/sources.py",
        "drift_core/display/markdown.py",
        "drift_core/display/pages.py",
        "drift_core/display/plots.py",
        "drift_core/display/templates",
        "drift_core/statistics",
        "drift_core/storage/artifacts.py",
        "drift_core/storage/encoding.py",
        "model_monitor/method",
    )
)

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
    code_version: str = field(default_factory=CODE.version)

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
            "code_commit": CODE.commit,
            "code_version": self.code_version,
        }

    def require_room_in_store(self) -> None:
        self.store.require_room([*((asset, None) for asset in _KINDS), *(("batch_results", cell) for cell in GRID)])

    def _stamp(self, asset: str, _partition: str | None) -> str:
        """All that shapes an asset. It is the same for each batch, as one run emits one data version."""
        seed = None if asset in _SEEDLESS_KINDS else self.settings.seed
        return fingerprint(self.pinned_sha256, seed, self.code_version)
