"""The rules by which a benchmark is scored. See docs/scoring.md for their sources."""

from typing import Annotated, Literal

import msgspec

Protocol = Literal["nist", "sws2013", "quesst"]
Cost = Annotated[float, msgspec.Meta(gt=0)]


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What is left out is the protocol's own."""

    protocol: Protocol = "quesst"
    cost_miss: Cost | None = None
    cost_fa: Cost | None = None
    prior: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None

    @property
    def located(self) -> bool:
        """Whether a target is an occurrence, which a hit must locate, or else a recording."""
        return self.protocol != "quesst"
