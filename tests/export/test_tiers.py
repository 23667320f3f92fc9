from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from qbe_py.export.ranks import ranked
from qbe_py.export.tiers import hit_tiers
from support.media import hit_table

HITS = st.tuples(st.sampled_from(["a", "a~2", "a\n"]), st.floats(0, 1.1), st.floats(0, 0.3))


@given(st.lists(HITS, min_size=1, max_size=30))
def test_every_hit_has_a_place_and_none_overlap(rows):
    hits = hit_table(*((q, "r", at, at + long, -n) for n, (q, at, long) in enumerate(rows)))
    lanes = hit_tiers(ranked(hits), 1.0).values()
    assert len({interval.label for lane in lanes for interval in lane}) == len(rows)
    for lane in lanes:
        assert all(0 <= start < end <= 1000 for start, end, _ in lane)
        assert all(first.end <= second.start for first, second in pairwise(lane))


def test_the_better_hit_keeps_the_first_tier():
    hits = hit_table(
        ("q", "r", 0.0, 1.0, 0.1), ("q", "r", 0.5, 1.5, 0.9), ("q", "r", 1.5, 2.0, 0.5)
    )
    assert hit_tiers(ranked(hits)) == {
        "q": [(500, 1500, "q #1 (0.900)"), (1500, 2000, "q #2 (0.500)")],
        "q~2": [(0, 1000, "q #3 (0.100)")],
    }
