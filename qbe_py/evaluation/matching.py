"""Pairing hits with occurrences, one to one."""

from collections import defaultdict

import numpy as np

from qbe_py.arrays import Bools, Ints


def match(first: Ints, last: Ints, preference: Ints) -> Bools:
    """(hits,) which hits get an occurrence, where occurrence i can take hits first[i]:last[i].

    Hits are admitted in the order of `preference`, each moving earlier ones to other occurrences
    if it must. That gives the most pairs and, among such pairings, the best hits: NIST's criterion.
    """
    options = defaultdict(list)
    for occurrence, (low, high) in enumerate(zip(first.tolist(), last.tolist(), strict=True)):
        for hit in range(low, high):
            options[hit].append(occurrence)
    holder: dict[int, int] = {}
    settled: set[int] = set()
    for hit in preference.tolist():
        if hit in options:
            _admit(hit, options, holder, settled)
    matched = np.zeros(len(preference), bool)
    matched[list(holder.values())] = True
    return matched


def _admit(
    hit: int, options: dict[int, list[int]], holder: dict[int, int], settled: set[int]
) -> None:
    """Search breadth first for a chain of moves that ends at a free occurrence, and make them."""
    reached_from: dict[int, int | None] = {}
    queue: list[int | None] = [None]
    for vacated in queue:
        for wanted in options[hit if vacated is None else holder[vacated]]:
            if wanted in reached_from or wanted in settled:
                continue
            reached_from[wanted] = vacated
            if wanted not in holder:
                while (source := reached_from[wanted]) is not None:
                    holder[wanted], wanted = holder[source], source
                holder[wanted] = hit
                return
            queue.append(wanted)
    # No later chain can get through these either, which keeps the whole search near linear.
    settled.update(reached_from)
