"""A small model that scores each hit again, so that scores compare across queries and archives.

It is two logistic regressions: a broad one for all hits, and a close one for the best few.
tools/rescorer trains them, and docs/accuracy.md says how well they do.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from qbe_py.arrays import Bools, Floats
from qbe_py.errors import InputError
from qbe_py.search import background
from qbe_py.search.archive import Archive
from qbe_py.search.copies import Distinct, distinct
from qbe_py.search.evidence import Evidence, Pass, broad_evidence
from qbe_py.search.expansion import SecondPass
from qbe_py.search.hits import Hits
from qbe_py.search.inspection import close_evidence
from qbe_py.search.probability import logistic
from qbe_py.search.probe import Probe
from qbe_py.search.surroundings import Surroundings, main_stream
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher

SHIPPED = Path(__file__).with_name("rescorers")
SHORTLIST = 40
BROAD = "broad log-odds"
"""The close regression's name for the result of the broad one."""


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    weight: float
    low: float = -1e9
    high: float = 1e9
    """A value outside those that training saw counts as the nearest that it did."""


class Regression(msgspec.Struct, frozen=True):
    intercept: float
    inputs: dict[str, Input]

    def log_odds(self, evidence: Evidence) -> Floats:
        terms = (
            own.weight * np.minimum(np.maximum(evidence[name], own.low), own.high)
            for name, own in self.inputs.items()
        )
        return np.asarray(self.intercept + sum(terms))


class Case(NamedTuple):
    """All that the rescorer is told of one query's hits."""

    shortlist: Distinct
    broad: Evidence
    close: Evidence
    """Of the shortlist's `rows`."""


class Rescorer(msgspec.Struct, frozen=True):
    even_score: float
    """The score at even odds. It is near the similarity of such a hit, so thresholds carry over."""
    broad: Regression
    close: Regression
    slope: float = 1.0
    shift: float = 0.0
    """With `slope`, the line that calibrates log-odds on the hits that users are shown."""

    def log_odds(self, merits: Floats, lift: Floats | float) -> Floats:
        """That hits are right, given what their term's frequency adds to their merits."""
        return self.slope * (merits + lift) + self.shift

    def merits(self, case: Case) -> Floats:
        """Each hit's log-odds of being right, were its term of usual frequency.

        A copy of an example or of a marked hit has none: minus infinity.
        """
        rows, copies, originals, known = case.shortlist
        merits = self.broad.log_odds(case.broad)
        broad = merits[rows]
        # Close inputs set a hit against the lesser ones, which tell nothing if they are right too.
        trust = 1 - logistic(broad[len(broad) // 2 :]).mean()
        merits[rows] += trust * (self.close.log_odds({BROAD: broad, **case.close}) - broad)
        merits[copies] = merits[rows[originals]]
        merits[known] = -np.inf
        return merits


@cache
def load_rescorer(name: str) -> Rescorer:
    """A shipped rescorer by its name, or any other by the path of its file."""
    path = Path(name) if name.endswith(".json") else SHIPPED / f"{name}.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=Rescorer)
    except (OSError, msgspec.DecodeError) as error:
        shipped = ", ".join(sorted(file.stem for file in SHIPPED.glob("*.json")))
        raise InputError(
            f"`rescorer` is {name!r}, and not {shipped} or a rescorer's .json file: {error}"
        ) from None


def rescored(
    archive: Archive, system: System, probes: Sequence[Probe], first: Hits, second: SecondPass
) -> Hits:
    """The second pass's hits, each with the negative of its merit as its cost."""
    rescorer = load_rescorer(str(system.rescorer))
    costs = np.full_like(second.hits.cost, np.inf)
    told = cases(archive, system, probes, first, second)
    for rows, case in zip(second.hits.rows_by_query(len(probes)), told, strict=True):
        if case:
            costs[rows] = -rescorer.merits(case) - system.merit_shift
    return replace(second.hits, cost=costs)[costs < np.inf]


def cases(
    archive: Archive, system: System, probes: Sequence[Probe], first: Hits, second: SecondPass
) -> list[Case | None]:
    """Each query's case, or None if it has no hit that is new."""
    passes = zip(
        map(Pass, probes, first.by_query(len(probes))),
        second.probes,
        second.hits.rows_by_query(len(probes)),
        strict=True,
    )
    return [
        _case(archive, system, before, Pass(probe, second.hits[rows]), second.is_example[rows])
        for before, probe, rows in passes
    ]


def _case(
    archive: Archive, system: System, first: Pass, second: Pass, is_example: Bools
) -> Case | None:
    hits = second.hits
    # Examples come first, since the copy of one matches the query too well to stand for them both.
    examples_first = replace(hits, cost=np.where(is_example, hits.cost - 1e3, hits.cost))
    shortlist = distinct(archive, examples_first, SHORTLIST, first.probe.sources)
    if not len(shortlist.rows):
        return None
    best, templates = hits[shortlist.rows], [first.probe.template, second.probe.template]
    margin = round(background.SECONDS * archive.rate)
    around = Surroundings.read(archive, best, margin, all_streams=True)
    backgrounds = background.backgrounds(Matcher(archive, system), templates, around, best)
    broad = broad_evidence(first, second, shortlist.rows, backgrounds)
    first_similarities = np.asarray(broad["first similarity"])[shortlist.rows]
    query = second.probe.template[main_stream(archive)]
    return Case(shortlist, broad, close_evidence(around, best, query, first_similarities))
