"""Say whether nbmail knows enough to file spam, and what it lacks."""

from nbmail.engine.advice import labels_for_filing
from nbmail.engine.calibration import Calibration
from nbmail.library.library import Library, rebuilds_if_damaged
from nbmail.library.model import training
from nbmail.library.task import Task
from nbmail.wording import sentences, tr


def advice_from(calibration: Calibration) -> str:
    """Say that the model is too young to file, and how to teach it. The text is empty once it knows enough."""
    lacking = labels_for_filing(calibration)
    return lacking and sentences(
        tr("nbmail does not know enough yet, so it files little or no spam by itself."),
        lacking,
        tr("Review asks about the right ones, and spam that you drag into “nbmail spam” counts too."),
    )


@rebuilds_if_damaged
def advice(library: Library, task: Task) -> str:
    """Get the advice for the labels as they are now. Once the model knows enough, this reads only one value."""
    stored = library.model_stores[library.model.name].calibration()[0]
    return "" if stored and not labels_for_filing(stored) else advice_from(training.update(library, task))
