"""From a `--scorer` spec and its table in the config to a candidate."""

import re
from dataclasses import replace
from functools import cache
from importlib import metadata, util
from pathlib import Path
from typing import Any

from evenhand.config.settings import Settings
from evenhand.data.digest import digest
from evenhand.data.errors import InputError
from evenhand.data.labels import choose

from . import checkpoints, custom, options, pretrained
from .given import Given
from .hosted import HostedModel
from .protocol import Candidate

KINDS: dict[str, type[options.Common]] = {
    "scores": options.Common,
    "ngram": options.Linear,
    "embed": options.Embedding,
    "bert": options.Tuning,
    "gpt": options.Tuning,
    "sklearn": options.Trained,
    "hf": options.Pretrained,
    "saved": options.Stored,
    "openai": options.Hosted,
    "python": options.Function,
}
DEFAULT_MODELS = {
    "bert": "google-bert/bert-base-uncased",
    "gpt": "distilbert/distilgpt2",
    "embed": "FacebookAI/roberta-base",
}
HOSTED_NAME = re.compile(r"(ft:|gpt-[3-9]|chatgpt|o[1-9]($|-)|davinci|babbage|claude|gemini)")
LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "transformers", "tokenizers", "peft")


def _read(name: str, settings: Settings) -> tuple[str, str, Any]:
    """A scorer's kind, what follows its colon, and its options."""
    table = settings.scorers.get(name, {})
    kind, _, target = str(table.get("spec", name)).strip().partition(":")
    try:
        kind = choose(kind, [*KINDS, *(settings.scorers.keys() - {name, *KINDS})], "scorer")
    except InputError as error:
        raise InputError(f"{error} A column of scores is named as scores:{kind}.") from None
    if kind not in KINDS:
        raise InputError(f"The spec of the scorer {name} must be one of: {', '.join(KINDS)}.")
    if table.get("fair") and "fair" not in KINDS[kind].model_fields:
        raise InputError(f"The scorer {name} cannot train under a bound; ngram and embed can.")
    # A table named after a kind holds the defaults for all scorers of that kind.
    given = KINDS[kind].of(
        settings.scorers.get(kind, {}) | table, f"In [scorers.{name if table else kind}]"
    )
    if "device" in type(given).model_fields and vars(given)["device"] is None:
        given = given.model_copy(update={"device": settings.device})
    return kind, target or DEFAULT_MODELS.get(kind, ""), given


def candidate(name: str, settings: Settings, code: object = None) -> Candidate:
    """Check the spec and fingerprint its model. Nothing is trained or run yet.

    `code` is the function or estimator itself, where a Python caller has it at hand.
    """
    for other in settings.scorers:  # an unknown key is an error in any table
        _read(other, settings)
    kind, target, given = _read(name, settings)
    if not target and kind in ("sklearn", "hf", "openai", "python", "saved"):
        what = {"hf": "MODEL", "openai": "MODEL", "saved": "DIR"}.get(kind, "MODULE:NAME")
        raise InputError(f"The scorer {kind} needs more: {kind}:{what}.")
    if target and kind == "ngram":
        raise InputError("The scorer ngram takes no model. Set its options in [scorers.ngram].")
    if code is None and kind in ("sklearn", "python"):
        code = custom.resolve(target)
    match kind:
        case "scores":
            return Candidate(name, column=target or settings.column.get("machine", "machine"))
        case "ngram" | "embed":
            found = _ridge(name, target, given)
        case "bert" | "gpt":
            found = _fine_tuned(name, kind, target, given)
        case "hf":
            found = _shipped(name, target, given)
        case "saved":
            found = _saved(name, target, given)
        case "openai":
            found = _hosted(name, target, given, settings)
        case "sklearn":
            pipeline = custom.Pipeline.of(name, code)
            found = Candidate(name, pipeline, learns="trained", one_core=True, save=pipeline.save)
        case _:
            found = Candidate(name, Given(name, code, given))
    shown = given.model_dump(mode="json", exclude={"spec", "base_url"})
    return replace(
        found,
        details={"spec": f"{kind}:{target}".rstrip(":"), **found.details, "settings": shown},
        counterfactual=given.counterfactual,
        columns=shown.get("columns", ()),
        balanced=shown.get("balanced", False),
        fair=shown.get("fair", False),
        bound=shown.get("fair_bound", 0),
        one_model=shown.get("one_model", False),
        min_rate=shown.get("min_responses_per_second"),
    )


def _ridge(name: str, model: str, given: options.Linear) -> Candidate:
    from .ridge import Ridge

    if not model:
        scorer = Ridge(given.penalty)
        return Candidate(name, scorer, None, "trained", _fingerprint(scorer), save=scorer.save)
    checkpoint = _checkpoint(name, model)
    scorer = Ridge(given.penalty, pretrained.Embedder(checkpoint, vars(given)["device"]))
    about = _about(checkpoint)
    return Candidate(name, scorer, None, "trained", _fingerprint(scorer), about, save=scorer.save)


def _fine_tuned(name: str, kind: str, model: str, given: options.Tuning) -> Candidate:
    if HOSTED_NAME.match(model) and not Path(model).is_dir():
        raise InputError(
            f"{model} is a hosted model, and {kind}: fine-tunes local ones. "
            f"Use --scorer=openai:{model}, with few-shot examples in place of training."
        )
    checkpoint = _checkpoint(name, model)
    scorer = pretrained.FineTuned(checkpoint, kind == "gpt", given)
    about = _about(checkpoint)
    return Candidate(
        name, scorer, None, "fine-tuned", _fingerprint(scorer), about, save=scorer.save
    )


def _shipped(name: str, model: str, given: options.Pretrained) -> Candidate:
    scorer = pretrained.Shipped(checkpoint := _checkpoint(name, model, adapters=True), given)
    if checkpoint.base:
        need("peft", "torch", f"The scorer {name}")
    about = _about(checkpoint)
    return Candidate(
        name, scorer, None, None, _fingerprint(scorer), about, has_seen=scorer.has_seen
    )


def _saved(name: str, folder: str, given: options.Stored) -> Candidate:
    from .saved import Saved

    scorer = Saved(folder, given)
    if scorer.record.kind in DEFAULT_MODELS:
        need("transformers", "torch", f"The scorer {name}")
    about = {"model": folder, "sha256": scorer.sha256}
    return Candidate(name, scorer, details=about, has_seen=scorer.record.has_seen)


def _hosted(name: str, model: str, given: options.Hosted, settings: Settings) -> Candidate:
    need("openai", "openai", f"The scorer {name}")
    scorer = HostedModel(name, model, given, settings)

    details = {"sha256": scorer.prompt.sha256} if scorer.prompt.sha256 else {}
    found = Candidate(name, scorer, details=details, service=scorer, repeats=given.repeats)
    return replace(found, learns="few-shot") if given.examples else found


def _checkpoint(name: str, model: str, adapters: bool = False) -> checkpoints.Checkpoint:
    for module in ("torch", "transformers"):
        need(module, "torch", f"The scorer {name}")
    if (found := checkpoints.Checkpoint.find(model)).base and not adapters:
        raise InputError(f"{model} is an adapter. Merge it into its base model, and save that.")
    return found


def _about(checkpoint: checkpoints.Checkpoint) -> dict[str, Any]:
    return {"model": checkpoint.model, "sha256": checkpoint.sha256}


def need(module: str, extra: str, who: str) -> None:
    """Stop with the install command if an extra is missing."""
    if util.find_spec(module) is None:
        raise InputError(
            f"{who} needs the {extra} extra. Install evenhand again with it: "
            f'pip install ".[{extra}]" in its checkout, or "evenhand[{extra}] @ URL".'
        )


def _fingerprint(scorer: object) -> str:
    """A scorer's `repr` has its settings and its model's hash."""
    return digest(scorer, _code())


@cache
def _code() -> str:
    """The versions of the libraries that compute scores, and this package's own source."""
    versions = [found.version for name in LIBRARIES for found in metadata.distributions(name=name)]
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return digest(versions, *(path.read_bytes() for path in sources))
