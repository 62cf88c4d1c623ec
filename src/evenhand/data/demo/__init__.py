"""Synthetic responses to the paper's six items. They prove nothing about real students."""

import random
import tomllib
from collections.abc import Sequence
from importlib import resources

SHARES = {"male": (0.10, 0.25, 0.40, 0.25), "female": (0.08, 0.22, 0.41, 0.29)}
OPENINGS = ("", "", "I think", "Because", "Well,", "My answer is that", "Maybe", "It is because")
LINKS = ("and", "so", "and also", "because", "which means", "and then")
ASIDES = (
    *("We did this in class.", "That is my guess.", "I saw it in a video.", "I am not sure."),
    *("My sister said she tried it.", "My brother said he tried it.", "Maria showed me."),
    *("David showed me.", "It makes sense to me.", "You can test it at home."),
)
NO_IDEA = ("I don't know", "idk", "no idea", "")
SLIPS = 0.15  # how often an answer reads like a neighbouring level
MISREAD = 0.3  # with the planted bias: the share of girls whose answers read a level lower


def _typed(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    return word[:at] + word[at + 1 :] if len(word) > 3 and rng.random() < 0.04 else word


def _answer(phrases: Sequence[Sequence[str]], level: int, opening: str, rng: random.Random) -> str:
    if level == 0 and rng.random() < 0.3:
        return rng.choice(NO_IDEA)
    ideas = rng.sample(phrases[level], 2)
    if level and rng.random() < 0.25:
        ideas.insert(0, rng.choice(phrases[level - 1]))
    words = f"{opening} {f' {rng.choice(LINKS)} '.join(ideas)}".split()
    text = " ".join(_typed(word, rng) for word in words)
    text = text[0].upper() + text[1:] + "." if rng.random() < 0.7 else text
    return f"{text} {rng.choice(ASIDES)}" if rng.random() < 0.4 else text


def generate(seed: int = 0, plant_bias: bool = False) -> dict[str, list[str]]:
    """The columns id, item, gender, text and human. One student answers several items.

    With `plant_bias`, many girls word their answers like those one level lower, and the humans see
    through that. A scorer that goes by keywords marks those girls down.
    """
    items = tomllib.loads(resources.files(__name__).joinpath("items.toml").read_text("utf-8"))
    rng, rows = random.Random(seed), []
    for name, item in items.items():
        counts = dict(item["counts"])
        counts[""] = counts.pop("total") - counts["male"] - counts["female"]
        for block, (gender, size) in enumerate(counts.items()):
            for student in range(size):
                human = level = rng.choices(range(4), SHARES.get(gender, SHARES["male"]))[0]
                if rng.random() < SLIPS:
                    level = rng.choice([near for near in (level - 1, level + 1) if 0 <= near <= 3])
                if plant_bias and gender == "female" and rng.random() < MISREAD:
                    level = max(level - 1, 0)
                text = _answer(item["phrases"], level, rng.choice(OPENINGS), rng)
                rows.append((f"S{block}{student:04}", name, gender, text, str(human)))
    columns = ("id", "item", "gender", "text", "human")
    return dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))
