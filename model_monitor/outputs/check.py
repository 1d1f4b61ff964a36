"""The files of `drift-lab check`: check.json and check.html."""

from dataclasses import asdict

import numpy as np
from pydantic import BaseModel

from drift_core.display.pages import render
from drift_core.display.plots import GREEN, INK, ORANGE, new_plot, to_png
from drift_core.storage.encoding import to_json
from drift_core.storage.folder import Folder
from drift_core.storage.lineage import Code
from drift_core.storage.publication import Publication
from model_monitor.method.assessment import INPUTS_PROVE_NOTHING, Assessment
from model_monitor.method.harm_check import FINE_LINE, LABELS_PER_STEP, HarmCheck, HarmReading

FORMAT_VERSION = 1
CHECK_PAGE = "check.html"

_DOCUMENT = "check.json"
_CODE = Code(("drift_core", "model_monitor"))


class CheckBasis(BaseModel):
    code_commit: str
    seed: int


def check_files(folder: Folder) -> Publication[CheckBasis]:
    return Publication(folder, "check", [CHECK_PAGE, _DOCUMENT], CheckBasis)


def publish_check(folder: Folder, found: Assessment, seed: int) -> None:
    lineage = CheckBasis(code_commit=_CODE.commit, seed=seed)
    document = {
        "format_version": FORMAT_VERSION,
        "status": found.harm.status,
        "summary": found.summary,
        "label_next": found.label_next,
        "labels_used": found.harm.labels_used,
        "labels_not_counted": found.labels_not_counted,
        "max_labels": found.check.max_labels,
        "false_alarm_rate": found.false_alarm_rate,
        "evidence": {"steps": found.harm.evidence, "hurt_above": found.check.hurt_line, "fine_below": FINE_LINE},
        "usual_error": found.usual_error,
        "labelled_error": found.labelled_error,
        "labelled_bias": found.labelled_bias,
        "mix_ratio": found.harm.mix_ratio,
        "input_drift": [asdict(each) | {"importance": found.importance.get(each.column)} for each in found.inputs],
        "prediction_drift": found.predictions,
        "notes": [INPUTS_PROVE_NOTHING, *found.notes],
        "lineage": lineage,
    }
    page = render(
        "model_monitor.outputs",
        "check.html",
        found=found,
        caveat=INPUTS_PROVE_NOTHING,
        picture=_evidence_plot(found.harm, found.check) if found.harm.evidence else None,
        lineage=lineage,
    )
    check_files(folder).replace({_DOCUMENT: to_json(document), CHECK_PAGE: page}, lineage)


def _evidence_plot(reading: HarmReading, check: HarmCheck) -> bytes:
    axes = new_plot("The evidence of harm, as labels came in", "Labels", "Log likelihood ratio", (6.4, 3))
    axes.axhline(check.hurt_line, color=ORANGE, linestyle="--", label="Hurt above")
    axes.axhline(FINE_LINE, color=GREEN, linestyle="--", label="Fine below")
    axes.plot(np.arange(len(reading.evidence) + 1) * LABELS_PER_STEP, [0, *reading.evidence], "o-", color=INK, ms=4)
    axes.locator_params(axis="x", integer=True)
    axes.margins(y=0.3)
    axes.legend(frameon=False, ncols=2, loc="upper left")
    return to_png(axes)
