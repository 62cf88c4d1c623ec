"""What all results share: they cannot be changed, and are written just as they were given."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None


Figure = Annotated[float, AfterValidator(_defined)] | None  # None where undefined or withheld
Interval = tuple[Figure, Figure]


class Model(BaseModel):
    """A field that was never given is not written, so a file that is read is written unchanged."""

    model_config = ConfigDict(
        frozen=True, extra="allow", defer_build=True, serialize_by_alias=True, validate_by_name=True
    )

    def to_dict(self) -> dict[str, Any]:
        """This part of `report.json`."""
        return self.model_dump(mode="json", exclude_unset=True)
