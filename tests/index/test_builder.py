import gc
import os
import shutil

import numpy as np
import pytest
import soundfile

from qbe_py import Index, InputError
from qbe_py.encoding import pipeline
from qbe_py.index.summary import Summary
from support.archives import copy_recordings


def build(audio, **options):
    return Index.build(audio, audio.parent / "index", **{"system": "light", **options})


def hits(index, demo):
    return list(index.search(min((demo / "eval/queries").iterdir()), top="all"))


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("[ms]*/**/*.h5")}


def test_a_second_run_encodes_nothing_even_after_a_copy(audio):
    before = snapshot(build(audio).path)
    for path in audio.iterdir():
        os.utime(path, (1, 1))
    again = build(audio)
    assert (again.summary, snapshot(again.path)) == (Summary(unchanged=8), before)


def test_added_changed_and_removed_files_are_noticed(audio, demo):
    build(audio)
    gc.collect()
    first, second, third, fourth, *_ = sorted(audio.iterdir())
    first.rename(audio / "moved.wav")
    shutil.copy(third, second)
    fourth.unlink()
    copy_recordings(demo, audio, 1, first=8)
    index = build(audio)
    assert index.summary == Summary(added=1, changed=1, removed=1, moved=1, unchanged=5)
    assert {*index.recordings} == {path.stem for path in audio.iterdir()}
    archive = index._archive
    twins = archive.whole(np.array([index.recordings.number(p.stem) for p in (second, third)]))
    np.testing.assert_array_equal(*(archive.frames_at(p)["student-adapted"].values for p in twins))
    assert len([*index.path.glob("streams/*/*.h5")]) == 2 * len(index._archive.shards)


def test_an_archive_that_outgrows_its_first_recording_is_learned_again(demo, tmp_path):
    audio = copy_recordings(demo, tmp_path / "grown/audio", 1)
    build(audio)
    grown = build(copy_recordings(demo, audio, 8))
    assert hits(grown, demo) == hits(build(copy_recordings(demo, tmp_path / "new/audio", 8)), demo)


def test_an_index_moves_alone_or_with_its_recordings(audio, demo, tmp_path):
    expected = hits(build(audio), demo)
    shutil.copytree(tmp_path / "index", tmp_path / "far/away")
    assert Index(tmp_path / "far/away").recordings == Index(tmp_path / "index").recordings
    for name in ("audio", "index"):
        (tmp_path / name).rename(tmp_path / "far" / name)
    moved = Index(tmp_path / "far/index")
    assert all(os.path.isfile(clip.path) for clip in moved.recordings.values())  # noqa: PTH113
    assert build(tmp_path / "far/audio").summary == Summary(unchanged=8)
    shutil.rmtree(tmp_path / "far/audio")
    assert hits(Index(tmp_path / "far/away"), demo) == expected


def test_bad_files_are_named_and_the_rest_indexed(audio):
    (audio / "empty.wav").touch()
    (audio / "text.mp3").write_text("not audio")
    (audio / "._x.wav").write_text("stray")
    for _ in range(2):
        index = build(audio)
        assert len(index.recordings) == 8
        named = sorted(fault.split(":")[0].rpartition("/")[2] for fault in index.summary.faults)
        assert named == ["empty.wav", "text.mp3"]


def test_a_file_that_fails_halfway_is_named_and_the_rest_indexed(audio, monkeypatch):
    bad, read = sorted(audio.iterdir())[3], pipeline.read

    def failing(clip):
        if clip.path == str(bad):
            raise InputError(f"{bad}: damaged")
        return read(clip)

    monkeypatch.setattr(pipeline, "read", failing)
    for _ in range(2):  # First while adapting, and then while encoding.
        index = build(audio)
        assert (len(index.recordings), index.summary.faults) == (7, [f"{bad}: damaged"])


def test_odd_names_and_one_stem_in_two_folders(audio):
    sources = sorted(audio.iterdir())
    names = ["a/x.WAV", "b/x.wav", 'it\'s "ŋ" 词.wav', os.fsdecode(b"caf\xe9.wav")]
    for source, name in zip(sources, names, strict=False):
        (audio / name).parent.mkdir(exist_ok=True)
        source.rename(audio / name)
    build(audio)
    again = build(audio)
    assert {"a/x", "b/x", 'it\'s "ŋ" 词', "caf\\xe9"} <= {*again.recordings}
    assert again.summary == Summary(unchanged=8)


@pytest.mark.parametrize("artifact", ["streams/student-adapted/1.h5", "models/student-adapted.h5"])
def test_a_truncated_artifact_is_reported_and_then_repaired(audio, demo, artifact):
    expected, folder = hits(build(audio), demo), audio.parent / "index"
    os.truncate(folder / artifact, 5000)
    with pytest.raises(InputError, match=f"{artifact}: damaged.*qbe index"):
        hits(Index(folder), demo)
    assert sorted(hits(build(audio), demo)) == sorted(expected)


def test_nothing_of_the_users_is_overwritten(audio, demo, tmp_path):
    with pytest.raises(InputError, match="is not an index"):
        Index.build(audio, audio, system="light")
    before = snapshot(build(audio).path)
    with pytest.raises(InputError, match="holds none of those recordings"):
        build(copy_recordings(demo, tmp_path / "other", 2, first=20))
    with pytest.raises(InputError, match="built with the system light"):
        build(audio, system="gmm")
    assert snapshot(tmp_path / "index") == before


def test_a_channel_is_chosen_and_remembered(demo, tmp_path):
    word, rate = soundfile.read(min((demo / "eval/queries").iterdir()))
    left, right = np.pad(word, (rate, 3 * rate)), np.pad(word, (3 * rate, rate))
    (tmp_path / "audio").mkdir()
    soundfile.write(tmp_path / "audio/stereo.wav", np.c_[left, right], rate)
    for channel, start in [(1, 1), (2, 3), (None, 3)]:
        found = hits(build(tmp_path / "audio", channel=channel), demo)
        assert found[0].start == pytest.approx(start, abs=0.1)
        assert all(abs(hit.start - start) < 1 for hit in found)
    both = hits(build(tmp_path / "audio", channel="mixed"), demo)[:2]
    assert sorted(hit.start for hit in both) == pytest.approx([1, 3], abs=0.1)


def test_a_system_that_needs_labels_says_so(audio):
    with pytest.raises(InputError, match="learns from phone labels"):
        build(audio, system="seg-mlp")
    assert not (audio.parent / "index").exists()


def test_another_system_can_take_over_after_a_failed_start(audio, tmp_path):
    config = tmp_path / "broken.yaml"
    config.write_text(f"tokenizers: {{student: {{trained: {tmp_path}/absent.h5}}}}")
    with pytest.raises(InputError, match=r"absent\.h5"):
        build(audio, config=config)
    assert build(audio, system="seg-mfcc").system == "seg-mfcc"


def test_a_channel_that_no_recording_has_leaves_the_index_whole(audio):
    before = snapshot(build(audio).path)
    with pytest.raises(InputError, match="none of the recordings could be read"):
        build(audio, channel=2)
    assert snapshot(Index(audio.parent / "index").path) == before
