"""The keys of a `[scorers.NAME]` table, for each kind of scorer."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from evenhand.config.settings import Device, Section, Several


def keyword(column: str) -> str:
    """What a function or a template calls a column."""
    return re.sub(r"\W+", "_", column.strip())


class Common(Section):
    """For any scorer."""

    spec: str = ""
    counterfactual: bool = True


class Loaded(Common):
    """For a scorer that is run as it is."""

    min_responses_per_second: PositiveFloat | None = None


class Function(Loaded):
    """For `python:`."""

    columns: Several[str] = Field(default_factory=list)
    trait: str | None = None


class Trained(Common):
    """For a scorer that evenhand trains."""

    balanced: bool = False
    one_model: bool = False


class Linear(Trained):
    """For `ngram`."""

    penalty: PositiveFloat = 0.7
    fair: bool = False
    fair_bound: PositiveFloat = 0.03


class Embedding(Linear):
    """For `embed`."""

    device: Device | None = None


class Tuning(Trained):
    """For `bert` and `gpt`."""

    epochs: PositiveInt = 2
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat = 0.01
    max_length: PositiveInt = 512
    head: Literal["auto", "classification", "regression"] = "auto"
    precision: Literal["auto", "float32"] = "auto"
    fast: bool = False
    frozen_layers: NonNegativeInt | None = None
    clean: bool = False
    device: Device | None = None


class Pretrained(Loaded):
    """For `hf:`."""

    labels: dict[str, str] = Field(default_factory=dict)
    max_length: PositiveInt | None = None
    output: Literal["label", "points", "sigmoid"] | None = None
    traits: list[str] = Field(default_factory=list)
    trait: str | None = None
    device: Device | None = None


class Stored(Loaded):
    """For `saved:`."""

    trusted: Several[str] = Field(default_factory=list)
    device: Device | None = None


class Hosted(Loaded):
    """For `openai:`."""

    counterfactual: bool = False
    base_url: str | None = None
    api_key_env: str | None = None
    examples: NonNegativeInt = 0
    balanced: bool = False
    concurrency: PositiveInt = 8
    max_requests: PositiveInt | None = None
    repeats: NonNegativeInt = 60
    timeout: PositiveFloat = 60
    retries: NonNegativeInt = 4
    max_completion_tokens: PositiveInt = 2000
    temperature: NonNegativeFloat | None = None
    reasoning_effort: str | None = None
    api_key_header: str | None = None
    prompt: Path | None = None
    system_prompt: Path | None = None
    reply_schema: Path | None = None
    pattern: str | None = None
    score_key: str | None = None
    columns: Several[str] = Field(default_factory=list)
    omit: Several[str] = Field(default_factory=list)
    extra: dict[str, JsonValue] = Field(default_factory=dict)
