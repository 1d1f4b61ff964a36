"""Flags that both subcommands take."""

from typing import Annotated

from typer import Option

from model_monitor.method import CLASSIFIER_LOSSES, REGRESSION_LOSSES

Id = Annotated[str, Option("--id", metavar="COLUMN", help="Names each row.")]
Prediction = Annotated[str, Option(metavar="COLUMN", help="The model's value, class or probability.")]
Target = Annotated[str, Option(metavar="COLUMN", help="The true value.")]
Categorical = Annotated[list[str] | None, Option(metavar="COLUMN", help="Read its numbers as categories.")]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="It is not an input of the model.")]
Loss = Annotated[
    str | None,
    Option(metavar="NAME", help=f"{', '.join(REGRESSION_LOSSES)}; for a classifier, {', '.join(CLASSIFIER_LOSSES)}."),
]
PositiveClass = Annotated[str | None, Option(metavar="CLASS", help="The class that a single probability is of.")]
LabelsAreRandom = Annotated[
    bool, Option("--labels-are-random", help="The labels are your own random sample, so all count.")
]
FalseAlarmRate = Annotated[float, Option(metavar="RATE", min=0.001, max=0.2, help="On ordinary batches.")]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**32, help="Chooses the rows to label.")]
