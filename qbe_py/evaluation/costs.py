"""The operating point at which a benchmark weighs misses against false alarms."""

from typing import NamedTuple


class Costs(NamedTuple):
    miss: float
    false_alarm: float
    prior: float
    """The probability that a trial is a target."""

    @property
    def beta(self) -> float:
        """The weight of the false-alarm rate in the term-weighted value."""
        return self.false_alarm / self.miss * (1 / self.prior - 1)

    @property
    def effective_prior(self) -> float:
        """The prior that leads to the same decisions when both errors cost the same."""
        return 1 / (1 + self.beta)


NIST = Costs(miss=1, false_alarm=0.1, prior=0.0001)
QUESST = Costs(miss=100, false_alarm=1, prior=0.0008)
