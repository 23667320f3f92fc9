import numpy as np
import pytest

from qbe_py.audio.clip import Clip
from qbe_py.matching.frames import Frames
from qbe_py.search import blocks
from qbe_py.search.archive import Archive
from qbe_py.search.places import Place, Places
from qbe_py.search.preparation import EncodedExample, EncodedQuery
from qbe_py.search.probe import Probe
from qbe_py.search.searcher import Searcher
from qbe_py.search.system import System
from support.archives import archive_of, write_stream

rng = np.random.default_rng(0)
WORD = rng.normal(size=(20, 16))
PROBE = Probe({"x": Frames.pack(WORD)})


def recording(length, *starts):
    frames = np.random.default_rng(length).normal(size=(length, 16))
    for start in starts:
        frames[start : start + 20] = WORD
    return frames


def found(hits):
    return list(hits[hits.cost < 0.01])


def detect(archive, probes, system, threads):
    return Searcher(archive, system, threads).scan(probes)


def make_probes(archive, queries, system):
    searcher = Searcher(archive, system)
    return [searcher.prepare(EncodedQuery([EncodedExample(*e) for e in own])) for own in queries]


@pytest.mark.parametrize("dtw", ["slope", "window", "segmental"])
@pytest.mark.parametrize("hits", ["best", "all"])
def test_blocks_and_shards_do_not_change_the_hits(tmp_path, monkeypatch, dtw, hits):
    recordings = [recording(length) for length in (7, 90, 1500, 380, 30, 425, 100)]
    system = System(("x",), dtw=dtw, hits=hits)
    probes = [PROBE, PROBE._replace(sources=[Place(2, 300, 420)])]
    whole = detect(archive_of(tmp_path, x=recordings), probes, system, 1)
    monkeypatch.setattr(blocks, "BLOCK_FRAMES", 1)
    cuts = [(0, 3), (3, 3), (3, 7)]
    shards = [
        write_stream(tmp_path / f"{k}.h5", recordings[a:b], first=a)
        for k, (a, b) in enumerate(cuts)
    ]
    cut = detect(Archive.of_streams({"x": shards}), probes, system, 2)
    assert (list(cut), list(cut.query)) == (list(whole), list(whole.query))
    np.testing.assert_allclose(cut.cost, whole.cost, atol=1e-5)


def test_no_occurrence_is_lost_or_doubled_at_any_edge(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_FRAMES", 1)
    starts = [0, 20, *range(53, 9960, 37), 9980]
    hits = detect(
        archive_of(tmp_path, x=[recording(10_000, *starts)]), [PROBE], System(("x",), hits="all"), 1
    )
    assert found(hits) == [(0, start, start + 20) for start in starts]
    assert (hits.start[1:] >= hits.end[:-1]).all()


@pytest.mark.parametrize("hits", ["best", "all"])
def test_a_span_does_not_find_itself(tmp_path, hits):
    archive = archive_of(tmp_path, x=[recording(200, 50), recording(300, 50, 200)])
    system = System(("x",), hits=hits)
    probes = make_probes(
        archive, [[(Clip("q", "/audio/../audio/r1.wav", 0.5, 0.7), PROBE.template)]], system
    )
    assert found(detect(archive, probes, system, 1)) == [(0, 50, 70), (1, 200, 220)]


def test_digital_silence_has_no_hits(tmp_path):
    silent = [np.arange(200) >= 100, np.ones(50, bool)]
    path = write_stream(tmp_path / "0.h5", [recording(200, 10, 150), recording(50)], silent=silent)
    hits = detect(Archive.of_streams({"x": [path]}), [PROBE], System(("x",), hits="all"), 1)
    assert found(hits) == [(0, 10, 30)]
    assert hits.recording.max() == 0 and hits.start.max() < 100


def test_streams_at_different_rates_are_aligned_in_time(tmp_path):
    slow = [recording(31), recording(101, 70)]
    # The first recording's odd length would shift the second, were rates aligned over the shard.
    fast = [np.repeat(slow[0], 2, axis=0)[:-1], np.repeat(slow[1], 2, axis=0)]
    paths = {
        "fast": [write_stream(tmp_path / "f.h5", fast)],
        "slow": [write_stream(tmp_path / "s.h5", slow, 50)],
    }
    archive, system = Archive.of_streams(paths), System(("fast", "slow"))
    example = {"fast": Frames.pack(np.repeat(WORD, 2, axis=0)), "slow": Frames.pack(WORD)}
    probes = make_probes(archive, [[(Clip("q", "/q.wav"), example)]], system)
    assert (archive.rate, found(detect(archive, probes, system, 1))) == (50, [(1, 70, 90)])


def test_examples_merge_into_a_better_query(tmp_path):
    archive, system = archive_of(tmp_path, x=[recording(100, 40)]), System(("x",))
    noisy = [
        WORD[np.linspace(0, 19, n).round().astype(int)] + 0.6 * rng.normal(size=(n, 16))
        for n in (20, 26, 18, 23, 30)
    ]
    examples = [(Clip("q", "/q.wav"), {"x": Frames.pack(frames)}) for frames in noisy]
    probes = make_probes(archive, [examples, *([one] for one in examples)], system)
    merged, *alone = detect(archive, probes, system, 1).cost
    assert merged < min(alone) / 2


def test_cropping_spares_most_of_a_short_query(tmp_path):
    archive, system = archive_of(tmp_path, x=[recording(30)]), System(("x",), crop=0.03)
    queries = [[(Clip("q", "/q.wav"), {"x": Frames.pack(WORD[:n])})] for n in (20, 7, 1)]
    assert [len(probe.template["x"]) for probe in make_probes(archive, queries, system)] == [
        14,
        5,
        1,
    ]


def test_hits_of_a_cropped_query_cover_the_whole_word(tmp_path):
    archive = archive_of(tmp_path, x=[recording(200, 0, 20, 100, 180)])
    system = System(("x",), crop=0.03, hits="all")
    probes = make_probes(archive, [[(Clip("q", "/q.wav"), PROBE.template)]], system)
    hits = Searcher(archive, system).report(detect(archive, probes, system, 1), ["q"]).sort("start")
    assert (hits["start"][1:] >= hits["end"][:-1]).all()
    exact = hits.filter(hits["score"] > -0.01)["start", "end"].rows()
    assert exact == [(0, 0.2), (0.2, 0.4), (1, 1.2), (1.8, 2)]


def test_regions_limit_a_scan_and_leave_its_hits_as_they_are(tmp_path):
    archive = archive_of(tmp_path, x=[recording(300, 10, 200), recording(90, 50), recording(99, 5)])
    regions = Places.of([Place(0, 150, 260), Place(2, 0, 99)])
    probes = [PROBE._replace(regions=regions), PROBE]
    limited, whole = detect(archive, probes, System(("x",), hits="all"), 1).by_query(2)
    assert found(limited) == [(0, 200, 220), (2, 5, 25)]
    assert limited.starts_within(regions).all() and len(found(whole)) == 4


def test_the_best_hits_of_a_scan_are_the_best_of_all_its_hits(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_FRAMES", 1)
    archive = archive_of(tmp_path, x=[recording(n) for n in (700, 90, 450)])
    searcher = Searcher(archive, System(("x",), hits="all"))
    probes = [PROBE, Probe({"x": Frames.pack(WORD[::-2])})]
    everything, best = searcher.scan(probes), searcher.scan(probes, best=5)
    for whole, own in zip(everything.by_query(2), best.by_query(2), strict=True):
        assert list(own) == sorted(whole.best(5))
