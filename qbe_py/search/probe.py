"""A query as the search takes it."""

from collections.abc import Sequence
from typing import NamedTuple

from qbe_py.arrays import Floats
from qbe_py.search.hits import Hits
from qbe_py.search.places import Place, Places
from qbe_py.search.templates import Template


class Probe(NamedTuple):
    template: Template
    sources: Sequence[Place] = ()
    """Where its examples were cut from, if from the archive. Finding those would tell nothing."""
    regions: Places | None = None
    """Where it is searched for, in order and without overlaps. None is everywhere."""
    sample: Places | None = None
    """If the regions were picked for their likeness to it, some more that were picked blindly."""
    is_typed: bool = False
    """Whether it was made from a spelling alone."""
    right_marks: int = 0
    """How many confirmed hits its template holds."""
    wrong: Sequence[Template] = ()
    """The rejected hits that its template is turned away from."""
    transcribed: Sequence[Place] = ()
    """Examples from transcripts. They are reported, unlike sources, but teach nothing new."""

    def background(self, hits: Hits) -> Floats:
        """The costs of those of its hits that show how it matches speech in general."""
        return hits.cost if self.sample is None else hits.cost[hits.starts_within(self.sample)]
