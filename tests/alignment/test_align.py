"""Alignment of the demo's synthetic sentences, whose word times are known exactly."""

import numpy as np
import pytest
import soundfile

import qbe_py as qbe
from qbe_py.alignment.transcripts import read_transcripts, spoken_words
from qbe_py.cli.main import main
from qbe_py.corpora.queries import parse_queries
from support.archives import copy_recordings, samples_of, words_of

COUNT = 24


@pytest.fixture(scope="module")
def truth(demo):
    return dict(sorted(words_of(demo).items())[:COUNT])


def text_of(words):
    return " ".join(word for *_, word in words).capitalize() + "."


def share_near(found, wanted):
    errors = np.array(found) - np.array([(start, end) for start, end, _ in wanted])
    return (np.abs(errors) <= 0.1).mean()


def test_words_get_their_times_and_a_wrong_sentence_is_named(demo, truth, tmp_path, capsys):
    copy_recordings(demo, tmp_path / "audio", COUNT)
    texts = {name: text_of(words).replace(" ", ", [laughs] ", 1) for name, words in truth.items()}
    wrong = list(truth)[3]
    texts[wrong] = "Nobody said anything of the kind at all."
    rows = [f"audio/{name}.wav\t{text}" for name, text in texts.items()]
    (tmp_path / "s.tsv").write_text("\n".join(["file\ttext", *rows, "gone.wav\tHello"]))
    out = tmp_path / "words.ctm"
    options = ["--language", "en-us", "--system", "light"]
    assert main(["align", str(tmp_path / "s.tsv"), *options, "--out", str(out)]) == 1
    messages = capsys.readouterr().err
    assert "line 5: 'Nobody said anything" in messages and "gone.wav" in messages
    lines = [line.split() for line in out.read_text().splitlines()]
    wanted = [(name, word) for name, words in truth.items() if name != wrong for word in words]
    assert [(line[0], line[4].lower()) for line in lines] == [(n, w[2]) for n, w in wanted]
    found = [(float(line[2]), float(line[2]) + float(line[3])) for line in lines]
    assert share_near(found, [word for _, word in wanted]) > 0.95
    confidences = [float(line[5]) for line in lines]
    assert min(confidences) >= 0 and max(confidences) <= 1 and np.median(confidences) > 0.7


def test_sentences_with_no_times_are_found_in_a_long_recording(demo, truth, tmp_path):
    pieces = [samples_of(demo, name)[0] for name in truth]
    soundfile.write(tmp_path / "talk.wav", np.concatenate(pieces), 16000)
    starts = np.cumsum([0, *map(len, pieces[:-1])]) / 16000
    # Two sentences were never transcribed.
    told = [
        pair for k, pair in enumerate(zip(starts, truth.values(), strict=True)) if k not in (7, 8)
    ]
    rows = [f"talk.wav\t{text_of(words)}" for _, words in told]
    (tmp_path / "s.tsv").write_text("\n".join(["file\ttext", *rows]))
    times = qbe.align(tmp_path / "s.tsv", "en-us", system="light")
    wanted = [(at + start, at + end, word) for at, words in told for start, end, word in words]
    assert not times.left_out
    assert share_near([(word.start, word.end) for word in times], wanted) > 0.93
    for name in ("talk.TextGrid", "talk.eaf", "words.tsv"):
        times.save(tmp_path / name)
        examples = [c for query in parse_queries([str(tmp_path / name)]) for c in query.examples]
        assert sorted(clip.start for clip in examples) == [word.start for word in times]


def test_notes_and_punctuation_are_not_words():
    text = "«Ngá, [laughs] ng'ombe (2.5) xxx <noise> ta'... ((coughs)) ka-ta?»"
    assert spoken_words(text) == ("Ngá", "ng'ombe", "ta'", "ka-ta")


def test_a_folder_gives_each_recording_s_sentences_once(demo, tmp_path):
    from qbe_py.audio.clip import Clip
    from qbe_py.export.elan import new_eaf
    from qbe_py.export.praat import new_textgrid
    from qbe_py.export.tiers import Interval

    first, second = sorted(copy_recordings(demo, tmp_path, 2).iterdir())
    tiers = {"translation": [Interval(0, 900, "other")], "text": [Interval(100, 900, "One, two.")]}
    for audio in (first, second):
        new_textgrid(tiers, audio.with_suffix(".TextGrid"), Clip("", str(audio)))
    new_eaf(tiers, first.with_suffix(".eaf"), Clip("", str(first)))
    sentences = [(s.clip.path, s.clip.start, s.words) for s in read_transcripts(tmp_path)]
    assert sentences == [(str(audio), 0.1, ("One", "two")) for audio in (first, second)]
