"""Marks files as released versions wrote them must open whole."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import soundfile

from qbe_py.marks.file import MarksFile, Settings
from qbe_py.marks.whereabouts import Whereabouts

RELEASED = Path(__file__).parents[1] / "released"


def spans(clips):
    return [(Path(clip.path).name, clip.start, clip.end, clip.channel) for clip in clips]


def test_format_1(tmp_path):
    with closing(MarksFile(Path(shutil.copy(RELEASED / "marks-1.sqlite", tmp_path)))) as marks:
        meat, water = marks.queries(Whereabouts([RELEASED]).find, tmp_path)
        assert (meat.name, meat.spelling, water.name) == ("ŋɔ́ «meat»", "nyama", "مَاء")
        assert spans(meat.right) == [("query.flac", 0.02, 0.12, None)]
        assert spans(meat.wrong) == [("query.flac", 0.2, 0.3, None)]
        assert spans(water.examples) == [("query.flac", 0.05, 0.25, None)]
        assert spans(water.right) == [("query.flac", 0.3, 0.4, 1)]
        original = soundfile.read(RELEASED / "query.flac")[0][1600:2400]
        np.testing.assert_allclose(soundfile.read(meat.examples[0].path)[0], original, atol=1e-6)

        assert [hit[2:] for hit in marks.hits.of_term(1)] == [
            ("right", 0.9, 0.8, 1.5, "copy@0.00-0.10"),
            ("wrong", 0.7, 0.4, -0.5, None),
            ("", 0.6, 0.1, None, None),
        ]
        assert marks.hits.judged(but_terms=[2]) == [(1.5, True), (-0.5, False)]
        assert marks.hits.judged(but_terms=[1]) == []
        assert marks.settings() == Settings("sw", "c ch", True, "speech")
        assert marks.transcript("sentences.tsv") == b"file\ttext\ntalk\tnyama\n"
        marks.terms.set_deleted(3, False)
        assert marks.terms.get(3).right == 1
