import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.matching.frames import Frames
from qbe_py.search.preparation import EncodedExample, EncodedQuery
from qbe_py.search.searcher import Searcher
from qbe_py.search.system import System
from support.babble import WORD_FRAMES, archive_of, babble, saying


def test_right_marks_draw_a_query_to_the_word_and_wrong_ones_push_it_from_a_neighbour(tmp_path):
    rng = np.random.default_rng(0)
    word, neighbour = babble(rng, WORD_FRAMES), babble(rng, WORD_FRAMES)
    recordings = [saying(own, rng, variation=0.2) for own in (word, word, neighbour, neighbour)]
    searcher = Searcher(archive_of(tmp_path, recordings), System(("x",)))
    unclear = EncodedExample(Clip("q", "/q.wav"), {"x": Frames.pack(word + neighbour, "int8")})

    def mark(number):
        frames = Frames.pack(recordings[number][100:130], "int8")
        return [EncodedExample(Clip("m", f"/audio/r{number}.wav", 2.0, 2.6), {"x": frames})]

    def lead(**marks):
        """How much better the unmarked word matches than the unmarked neighbour."""
        hits = searcher.find([searcher.prepare(EncodedQuery([unclear], **marks))], "all")
        return hits.cost[3] - hits.cost[1]

    assert abs(lead()) < 0.1
    assert lead(wrong=mark(2)) > lead() + 0.15
    assert lead(right=mark(0), wrong=mark(2)) > lead(right=mark(0)) + 0.1 > lead() + 0.4
