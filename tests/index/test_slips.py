"""No slip costs encoding, and no update disturbs a search."""

import errno
import gc
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile

from qbe_py import Index, InputError
from qbe_py.index import learning
from qbe_py.index.shards import Shards
from qbe_py.index.summary import Summary
from support.archives import copy_recordings


class Killed(BaseException):
    pass


def build(audio, given=None, **options):
    return Index.build(given or audio, audio.parent / "index", system="light", **options)


def killed(audio, shards, **options):
    """Begin an update, and stop it once so many shards are finished."""

    def progress(stage, done, total):
        if len([*audio.parent.glob("index/draft/*.h5")]) >= shards and stage == "Indexing":
            raise Killed

    with pytest.raises(Killed):
        build(audio, progress=progress, **options)


def hits(index, demo):
    return sorted(index.search(min((demo / "eval/queries").iterdir()), top="all"))


@pytest.fixture(scope="module")
def built(demo, tmp_path_factory):
    audio = copy_recordings(demo, tmp_path_factory.mktemp("built") / "audio", 4)
    copy_recordings(demo, audio / "2020", 4, first=4)
    return build(audio).path.parent


@pytest.fixture
def audio(built, tmp_path):
    """Four recordings and four in a subfolder, with their index beside them."""
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    assert build(tmp_path / "audio").summary == Summary(unchanged=8)
    return tmp_path / "audio"


def test_naming_one_new_file_adds_it_and_keeps_the_rest(audio, demo, encoded, caplog):
    shutil.copy(max((demo / "eval/audio").iterdir()), audio / "2020/new.wav")
    index = build(audio, audio / "2020/new.wav")
    assert (index.summary, encoded) == (Summary(added=1, kept=8), ["2020/new"])
    assert "8 recording(s) keep their streams" in caplog.text
    assert build(audio).summary == Summary(unchanged=9)
    assert [*build(audio, audio / "2020/new.wav", prune=True).recordings] == ["2020/new"]


@pytest.mark.parametrize("left", ["nothing", "an empty folder", "a dead link"])
def test_a_folder_out_of_reach_keeps_its_streams_until_pruned(audio, demo, encoded, left):
    expected, place, away = hits(build(audio), demo), audio / "2020", audio.parent / "away"
    place.rename(away)
    if left == "an empty folder":
        place.mkdir()
    elif left == "a dead link":
        place.symlink_to("/no/such/disk")
    index = build(audio)
    assert (index.summary.kept, hits(index, demo)) == (4, expected)
    if place.is_symlink():
        place.unlink()
    away.replace(place)
    assert (build(audio).summary, encoded) == (Summary(unchanged=8), [])
    shutil.rmtree(place)
    assert build(audio, prune=True).summary == Summary(removed=4, unchanged=4)


def test_a_file_that_turns_unreadable_keeps_its_streams(audio, encoded):
    path = min(audio.glob("*.wav"))
    contents = path.read_bytes()
    path.write_bytes(b"")
    summary = build(audio).summary
    assert (summary.kept, len(summary.faults)) == (1, 1)
    path.write_bytes(contents)
    assert (build(audio).summary, encoded) == (Summary(unchanged=8), [])


def test_a_channel_that_few_files_have_costs_just_those(audio, encoded):
    samples, rate = soundfile.read(min(audio.glob("*.wav")))
    soundfile.write(audio / "stereo.wav", np.c_[samples, samples[::-1]], rate)
    for channel in (None, 2, 1, "mixed"):
        index = build(audio, channel=channel)
        assert len(index.recordings) == 9 and len(index.summary.faults) == 8 * (channel == 2)
    assert (encoded, index.channel) == (["stereo"] * 4, None)


def test_renaming_moving_and_copying_encode_nothing(audio, demo, encoded):
    expected = hits(build(audio), demo)
    (audio / "2020").rename(audio / "field")
    assert build(audio).summary == Summary(moved=4, unchanged=4)
    first, second = sorted(audio.glob("*.wav"))[:2]
    shutil.copy(first, audio / "twin.wav")
    assert build(audio).summary == Summary(added=1, unchanged=8)
    second.replace(first)
    (audio / "twin.wav").rename(second)
    assert build(audio).summary == Summary(changed=2, unchanged=6)
    elsewhere = shutil.copytree(audio, audio.parent / "disk", copy_function=shutil.copy)
    index = build(elsewhere)
    assert (index.summary, index.root, encoded) == (Summary(unchanged=8), elsewhere, [])
    assert sorted(hit.start for hit in hits(index, demo)) == sorted(hit.start for hit in expected)


def test_a_folder_with_one_copied_recording_drops_none(audio, encoded):
    (audio.parent / "other").mkdir()
    shutil.copy(min(audio.glob("*.wav")), audio.parent / "other")
    index = build(audio.parent / "other")
    assert len(index.recordings) == 8 and index.summary.kept == 7
    assert all(Path(clip.path).is_file() for clip in index.recordings.values())
    assert (len(build(audio).recordings), encoded) == (8, [])


def test_a_killed_update_leaves_the_last_state_and_is_resumed(audio, demo, encoded):
    expected = hits(build(audio), demo)
    copy_recordings(demo, audio / "new", 6, first=8)
    min(audio.glob("*.wav")).unlink()
    killed(audio, 1)
    assert hits(Index(audio.parent / "index"), demo) == expected
    first = encoded[0]
    assert build(audio).summary == Summary(added=6, removed=1, unchanged=7)
    assert encoded.count(first) == 1


def test_a_killed_updates_work_outlasts_an_update_of_one_file(audio, demo, encoded):
    copy_recordings(demo, audio / "new", 6, first=8)
    killed(audio, 1)
    build(audio, min(audio.glob("*.wav")))
    assert len(build(audio).recordings) == 14 and encoded.count(encoded[0]) == 1


def test_a_kill_just_after_the_commit_costs_nothing(audio, demo, encoded, monkeypatch, caplog):
    def kill(*arguments):
        raise Killed

    copy_recordings(demo, audio, 2, first=8)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Shards, "sweep", kill)
        build(audio)
    assert (build(audio).summary, len(encoded)) == (Summary(unchanged=10), 2)
    assert not caplog.text


@pytest.mark.parametrize("slip", ["a subfolder is given", "a disk is away"])
def test_a_killed_rebuild_outlasts_a_slip(audio, demo, encoded, slip):
    new, away = copy_recordings(demo, audio / "a", 14, first=8), audio.parent / "away"
    killed(audio, 4)
    done = [name for name in encoded if name.startswith("a/")]
    if slip == "a subfolder is given":
        build(audio, new)
    else:
        new.rename(away)
        build(audio)
        away.rename(new)
    assert len(build(audio).recordings) == 22 and encoded.count(done[0]) == 1


def test_a_killed_first_build_outlasts_slips(demo, tmp_path, encoded):
    audio = copy_recordings(demo, tmp_path / "audio", 6)
    killed(audio, 1)
    with pytest.raises(InputError, match="holds none of those recordings"):
        build(copy_recordings(demo, tmp_path / "other", 1, first=8))
    with pytest.raises(InputError, match="built with the system light"):
        Index.build(audio, tmp_path / "index", system="seg-mfcc")
    assert len(build(audio).recordings) == 6 == len(encoded)


def test_a_killed_updates_work_outlasts_a_wrong_channel(audio, demo, encoded):
    samples, rate = soundfile.read(min(audio.glob("*.wav")))
    soundfile.write(audio / "stereo.wav", np.c_[samples, samples], rate)
    copy_recordings(demo, audio / "new", 5, first=8)
    killed(audio, 1)
    build(audio, channel=2)
    assert len(build(audio, channel="mixed").recordings) == 14 and encoded.count(encoded[0]) == 1


def test_a_folder_is_the_same_through_a_link(audio, encoded):
    (link := audio.with_name("link")).symlink_to(audio)
    changed, deleted = sorted(audio.glob("*.wav"))[:2]
    samples, rate = soundfile.read(changed)
    soundfile.write(changed, samples[::-1], rate)
    deleted.unlink()
    assert build(link).summary == Summary(changed=1, removed=1, unchanged=6)


def test_a_file_from_the_folder_above_does_not_make_that_the_indexs_folder(audio, demo):
    stray = shutil.copy(max((demo / "eval/audio").iterdir()), audio.parent)
    with pytest.raises(InputError, match="holds none of those recordings"):
        build(audio, stray)


def test_a_shard_that_cannot_be_opened_just_now_is_not_thrown_away(audio, encoded, monkeypatch):
    def refusing(path, *arguments, real=h5py.File, **options):
        if "streams" in str(path):
            raise OSError(errno.EIO, "Unable to open file")
        return real(path, *arguments, **options)

    with (
        monkeypatch.context() as patch,
        pytest.raises(InputError, match=r"streams.*cannot be read"),
    ):
        patch.setattr(h5py, "File", refusing)
        build(audio)
    assert not encoded


@pytest.mark.parametrize("artifact", ["streams/student-adapted/*.h5", "models/student-adapted.h5"])
def test_damage_is_repaired_though_only_one_file_is_given(audio, artifact):
    os.truncate(min(audio.parent.glob(f"index/{artifact}")), 100)
    assert len(build(audio, min(audio.glob("*.wav"))).recordings) == 8


def test_an_open_index_lasts_through_a_rebuild_and_a_kill_of_one(audio, demo, encoded):
    folder = audio.parent / "index"
    expected, opened = hits(Index(folder), demo), Index(folder)
    copy_recordings(demo, audio / "new", 14, first=8)
    killed(audio, 2)
    assert hits(Index(folder), demo) == expected
    rebuilt = build(audio)
    assert len({*encoded}) == 22 and encoded.count(encoded[0]) == 1
    assert hits(opened, demo) == expected != hits(rebuilt, demo)
    del opened
    gc.collect()
    build(audio)
    assert len([*folder.glob("streams/student-adapted/*")]) == len(rebuilt._archive.shards)
    assert len([*folder.glob("models/**/student.h5")]) == 1


def test_a_large_archive_is_not_encoded_again_for_a_small_addition(
    audio, demo, encoded, monkeypatch
):
    monkeypatch.setattr(learning, "_SMALL_SECONDS", 0)
    for first in (8, 14):
        copy_recordings(demo, audio, 6, first)
        build(audio)
    assert len(encoded) == 12


def test_no_rebuild_loses_a_recording_that_is_out_of_reach(audio, demo, encoded):
    shutil.rmtree(audio / "2020")
    copy_recordings(demo, audio, 14, first=8)
    assert (len(build(audio).recordings), len(encoded)) == (22, 14)
    os.truncate(audio.parent / "index/models/student-adapted.h5", 100)
    with pytest.raises(InputError, match=r"would lose 4 recording.*--prune"):
        build(audio)
    assert len(build(audio, prune=True).recordings) == 18


@pytest.mark.parametrize("out", ["hits.html", "hits.clips", "hits.eaf"])
def test_nothing_is_cut_from_a_file_that_has_changed(audio, demo, out):
    index = build(audio)
    results, faults = index.search(demo / "eval/queries", top=2), []
    changed, touched = (
        Path(index.recordings[n].path) for n in results.table["recording"].unique()[:2]
    )
    samples, rate = soundfile.read(changed)
    soundfile.write(changed, samples[::-1], rate)
    os.utime(touched, (1, 1))
    files = results.save(audio.parent / out, on_fault=faults.append)
    assert len(faults) == 1 and f"{changed}: has changed" in str(faults[0])
    written = "".join(map(str, files)) + files[0].read_text(errors="ignore")
    assert touched.stem in written and changed.stem not in written
