"""The operating point at which a benchmark weighs misses against false alarms."""

from typing import NamedTuple

from qbe_py.corpora.rules import Protocol, Rules


class Costs(NamedTuple):
    miss: float
    false_alarm: float
    prior: float
    """The probability that a trial is a target."""

    @classmethod
    def of(cls, rules: Rules) -> "Costs":
        usual = _USUAL[rules.protocol]
        return cls(
            rules.cost_miss or usual.miss,
            rules.cost_fa or usual.false_alarm,
            rules.prior or usual.prior,
        )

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
SWS2013 = Costs(miss=100, false_alarm=1, prior=0.00015)
_USUAL: dict[Protocol, Costs] = {"nist": NIST, "sws2013": SWS2013, "quesst": QUESST}
