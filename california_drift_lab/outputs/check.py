"""The files of `drift-lab check`: check.json and check.html."""

from dataclasses import asdict

from california_drift_lab.check.assessment import INPUTS_PROVE_NOTHING, Assessment
from california_drift_lab.outputs import plots
from drift_core.encoding import to_json
from drift_core.folder import Folder
from drift_core.harm_check import FINE_LINE
from drift_core.lineage import code_version
from drift_core.pages import render

FORMAT_VERSION = 1
CHECK_PAGE = "check.html"


def publish_check(folder: Folder, found: Assessment, seed: int) -> None:
    lineage = {"code_commit": code_version(), "seed": seed}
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
        "california_drift_lab.outputs",
        "check.html",
        found=found,
        caveat=INPUTS_PROVE_NOTHING,
        picture=plots.evidence(found.harm, found.check) if found.harm.evidence else None,
        lineage=lineage,
    )
    folder.replace_together({"check.json": to_json(document), CHECK_PAGE: page})
