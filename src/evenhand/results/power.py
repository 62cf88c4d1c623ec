"""What `evenhand power` found."""

from .model import Model


class PlantedBias(Model):
    """One kind and size of bias: how often it is caught, and the responses that 80% takes."""

    kind: str
    description: str
    size: float
    caught: float
    responses_needed: int | None


class Power(Model):
    """What `power.json` holds."""

    scorer: str
    by: str
    policies: list[str]
    group: str
    responses: int
    runs: int
    false_alarms: float
    biases: list[PlantedBias]
    items: list[str | None]
    synthetic: bool
