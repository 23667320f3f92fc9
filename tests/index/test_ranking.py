"""Probabilities, marks, copies and silence, from audio files to results."""

import shutil

import numpy as np
import polars as pl
import pytest
import soundfile

from qbe_py import Index, InputError, Query
from qbe_py.audio.clip import Clip
from qbe_py.cli.main import main
from support.archives import copy_recordings


@pytest.fixture
def banana(demo):
    return Query("banana", (Clip("banana", str(demo / "eval/queries/banana.wav")),))


def clips(index, hits):
    return tuple(Clip("", index.recordings[h.recording].path, h.start, h.end) for h in hits)


def overlap(a, b):
    shared = min(a.end, b.end) - max(a.start, b.start)
    return a.recording == b.recording and shared > (a.end - a.start) / 2


def test_the_threshold_moves_yes_and_nothing_else(index, banana):
    usual, strict, lax = (
        index.search(banana, top="all", threshold=p).table for p in (None, 0.999, 0.001)
    )
    assert usual.columns[5:] == ["decision", "probability", "mark"]
    assert strict["decision"].sum() < usual["decision"].sum() < lax["decision"].sum()
    assert usual.drop("decision").equals(lax.drop("decision"))
    assert (lax["decision"] == (lax["probability"] >= 0.001)).all()
    with pytest.raises(InputError, match="80, and not a probability"):
        index.search(banana, threshold=80)


def test_the_command_takes_a_threshold_and_a_configs_is_on_the_score(index, banana, tmp_path):
    def search(*options):
        out = tmp_path / f"{len(options)}.tsv"
        arguments = [index.path, banana.examples[0].path, "--top", "all", "--out", out, *options]
        assert main(["search", *map(str, arguments)]) == 0
        table = pl.read_csv(out, separator="\t")
        return table, table["decision"] == "YES"

    (config := tmp_path / "mine.yaml").write_text("systems: {light: {threshold: 0.6}}")
    table, yes = search("--config", config)
    assert (yes == (table["score"] >= 0.6)).all()
    assert 0 < yes.sum() < len(yes)
    table, yes = search("--config", config, "--threshold", "0.01")
    assert (yes == (table["probability"] >= 0.01)).all()


def test_marked_hits_keep_their_marks_and_are_not_offered_again(index, banana, tmp_path):
    *right, wrong = index.search(banana, top=3)
    marked = Query("banana", banana.examples, "", clips(index, right), clips(index, [wrong]))
    first, second, *new, last = index.search(marked, top=5)
    assert first == right[0]._replace(score=1, decision=True, probability=1, mark="right")
    assert (second[:4], second.mark) == (right[1][:4], "right")
    assert last == wrong._replace(score=0, decision=False, probability=0, mark="wrong")
    assert [hit.mark for hit in new] == [None] * 5
    index.search(marked, top=1).save(tmp_path / "heard.clips")
    assert len(list(tmp_path.glob("heard.clips/*/*.wav"))) == 3
    unmarked = [hit for hit in index.search(marked, top="all") if not hit.mark]
    assert not any(overlap(hit, old) for hit in unmarked for old in (*right, wrong))


def test_marks_on_other_terms_refit_probabilities_and_leave_scores(index, demo, banana):
    others = [path for path in sorted((demo / "eval/queries").iterdir()) if path.stem != "banana"]
    queries = []
    for path in others[:4]:
        right, *wrong = clips(index, index.search(path, top=4))
        queries.append(Query(path.stem, (Clip("", str(path)),), "", (right,), tuple(wrong)))
    before = index.search(banana, top=5)
    after = index.search([banana, *queries], top=5).table.head(5)
    assert after["score"].equals(before.table["score"])
    assert (after["probability"] < before.table["probability"] - 0.02).all()
    judged = [(odds, False) for odds in before.log_odds]
    assert index.search(banana, judged=judged)[0].probability < before[0].probability


def test_a_marks_table_outlasts_a_move_and_a_lost_recording(audio, banana, tmp_path):
    hits = Index.build(audio, system="light").search(banana, top=8)
    kept, lost = list({hit.recording: hit for hit in hits}.values())[:2]
    rows = [f"banana\t{audio}/{h.recording}.wav\t{h.start}\t{h.end}\tright" for h in (kept, lost)]
    (table := tmp_path / "marks.tsv").write_text("\n".join(["term\tfile\tstart\tend\tmark", *rows]))
    (tmp_path / "disk").mkdir()
    moved = audio.rename(tmp_path / "disk/audio")
    (moved / f"{lost.recording}.wav").unlink()
    faults = []
    results = Index.build(moved, tmp_path / "new", system="light").search(
        table, on_fault=faults.append
    )
    assert [hit[:4] for hit in results if hit.mark] == [kept[:4]]
    assert len(results) > 10
    assert [lost.recording in str(fault) for fault in faults] == [True]


def test_an_mp3_beside_each_wav_is_shown_as_its_copy(demo, tmp_path):
    audio = copy_recordings(demo, tmp_path / "audio", 12)
    alone = Index.build(audio, system="light").search(demo / "eval/queries", top=3).table
    for path in list(audio.iterdir()):
        soundfile.write(path.with_name(f"{path.stem}-web.mp3"), *soundfile.read(path))
    doubled = Index.build(audio, system="light").search(demo / "eval/queries", top=3).table
    assert not doubled["recording"].str.contains("-web").any()
    assert doubled["copies"].str.starts_with(doubled["recording"] + "-web@").all(ignore_nulls=False)
    assert abs(doubled["decision"].sum() - alone["decision"].sum()) <= 2


def test_digital_silence_changes_no_score_much(demo, banana, tmp_path):
    audio = copy_recordings(demo, tmp_path / "audio", 20)
    before = Index.build(audio, system="light").search(banana, top=3).table
    shutil.copytree(audio, padded := tmp_path / "padded")
    for path in padded.iterdir():
        samples, rate = soundfile.read(path)
        soundfile.write(path, np.r_[samples, np.zeros(10 * rate)], rate)
    after = Index.build(padded, system="light").search(banana, top=3).table
    np.testing.assert_allclose(after["score"], before["score"], atol=0.06)
