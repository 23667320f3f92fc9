import numpy as np

from qbe_py.search.edges import split_overlaps, widen
from qbe_py.search.hits import Hits


def hits_at(*rows):
    start, end, cost = map(np.array, zip(*rows, strict=True))
    return Hits(np.zeros_like(start), start, end, np.zeros_like(start), cost)


def test_neighbours_that_grow_into_each_other_leave_the_frames_to_the_better():
    # frame   0         10        20        30        40
    # found   |-better---| |---worse--|           |--|
    # grown   |-better------|--worse-----|       |----|
    grown = split_overlaps(widen(hits_at((0, 12, 0.1), (13, 25, 0.3), (36, 40, 0.2)), 3))
    assert [place[1:] for place in grown] == [(0, 15), (15, 28), (35, 41)]


def test_the_worse_keeps_its_own_half():
    # found   |------better------|
    #                     |-worse--|
    split = split_overlaps(hits_at((0, 20, 0.1), (12, 22, 0.3)))
    assert [place[1:] for place in split] == [(0, 16), (16, 22)]
