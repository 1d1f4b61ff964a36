"""The lab's published files, and what a run does to the output folder before it builds anything."""

from pydantic import BaseModel

from california_drift_lab.lab import Lab
from drift_core.errors import DriftgateError, notices
from drift_core.storage.encoding import to_json
from drift_core.storage.publication import Publication

FORMAT_VERSION = 1
PAGE = "report.html"
STRESS_PAGE = "stress.html"


class LabBasis(BaseModel):
    data_sha256: str
    is_sample: bool


class LabFiles(Publication[LabBasis]):
    """An experiment's JSON file for programs, and its page for people."""

    def __init__(self, lab: Lab, name: str, page: str) -> None:
        self._lab, self._document, self.page = lab, f"{name}.json", page
        super().__init__(lab.store.folder, name, [page, self._document], LabBasis)

    def publish(self, content: dict[str, object], page: bytes) -> None:
        lineage = self._lab.lineage
        document = to_json({"format_version": FORMAT_VERSION, **content, "lineage": lineage})
        self.replace({self._document: document, self.page: page}, LabBasis.model_validate(lineage))


def grid_files(lab: Lab) -> LabFiles:
    return LabFiles(lab, "summary", PAGE)


def stress_files(lab: Lab) -> LabFiles:
    return LabFiles(lab, "stress", STRESS_PAGE)


def require_safe_to_run(lab: Lab, may_replace: bool = False) -> None:
    lab.require_room_in_store()
    for files in (grid_files(lab), stress_files(lab)):
        files.require_room()
        if lab.settings.sample and (basis := files.basis()) and not basis.is_sample and not may_replace:
            raise DriftgateError(
                f"{files.folder.root} holds real results, and this run is of the sample, so nothing was changed. "
                "Choose another folder with --output, or give --replace if the results should go."
            )


def withdraw_outdated(lab: Lab) -> None:
    for files in (grid_files(lab), stress_files(lab)):
        if (basis := files.basis()) and basis.data_sha256 != lab.pinned_sha256:
            files.withdraw()
            notices.warning(f"Withdrew {' and '.join(files.files)}: they came from other data.")
