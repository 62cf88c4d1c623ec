"""`evenhand.load_scorer`: scoring new answers with a saved model."""

import re
from collections.abc import Callable, Iterable
from os import PathLike

from evenhand.data.errors import InputError
from evenhand.data.files import LINE_END
from evenhand.scorers.options import Stored
from evenhand.scorers.saved import Saved


def load_scorer(folder: str | PathLike[str], **options: object) -> Callable[..., list[float | str]]:
    """A function that gives the scores of a model that `evenhand train` saved.

    It takes a list of answers and, if the model has several items, `item`. It returns levels of the
    model's scale. The options are those of `[scorers.saved]`.
    """
    saved = Saved(str(folder), Stored.of(options, "In the keywords"))

    def score(texts: Iterable[str], item: str | None = None) -> list[float | str]:
        if isinstance(texts, str):
            raise InputError("Pass a list of answers, and not a single one.")
        # As in a file, a missing answer is a blank one, and all line ends are alike.
        answers = [re.sub(LINE_END, "\n", t) if isinstance(t, str) else "" for t in texts]
        levels = saved.levels(answers, item).values.tolist() if answers else []
        scale = saved.part(item).scale
        return [scale.name(level) if scale and scale.labels else level for level in levels]

    return score
