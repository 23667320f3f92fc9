import os
from pathlib import Path

import pytest

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe
from qbe_py.audio.discover import CLIPS_MARK, by_extension, discover, find_recordings
from qbe_py.errors import InputError
from support.media import encode, sweep, write


def names(root, *files):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    return [clip.name for clip in find_recordings(root)]


def test_names_are_stems_with_their_subfolder(tmp_path):
    files = [
        "b/x.WAV",
        "a/x.Mp3",
        "v1.2 'ŋ' \"語\".flac",
        "e\u0301.m4a",
        "t\tab.sph",
        "d.wav/y.ogg",
    ]
    expected = ["a/x", "b/x", "d.wav/y", "t ab", "v1.2 'ŋ' \"語\"", "\u00e9"]
    assert names(tmp_path, *files) == expected


def test_no_two_files_share_a_name(tmp_path):
    found = names(tmp_path, "x.wav", "x.flac", "x.wav.mp3", "y.wav")
    assert found == ["x.flac", "x.wav", "x.wav~2", "y"]


def test_strays_are_passed_over(tmp_path):
    strays = [".DS_Store", "._x.wav", ".git/y.wav", "__MACOSX/z.wav", "x.TextGrid", "wav"]
    assert names(tmp_path, "x.wav", *strays, f"hits/{CLIPS_MARK}", "hits/1.wav") == ["x"]
    assert names(tmp_path / "hits") == ["1"]


def test_links_are_followed_but_not_round_loops(tmp_path):
    root = tmp_path / "root"
    names(tmp_path, "root/real/x.wav", "elsewhere/y.wav", "beside.wav")
    links = {"alias": "real", "real/loop": "..", "up": "..", "more": "../elsewhere", "me": "me"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    assert names(root) == ["more/y", "real/x"]


def test_a_name_in_an_old_encoding_is_found_and_read(tmp_path):
    files = [write(tmp_path / "a.wav", sweep(1))]
    files.append(encode(tmp_path / "b.mp3", sweep(1), 16000, "libmp3lame"))
    for file in files:
        file.rename(file.with_stem(file.stem + os.fsdecode(b"\xe9")))
    found = {clip.name: probe(Path(clip.path)).duration for clip in find_recordings(tmp_path)}
    assert found == {"a\\xe9": 1, "b\\xe9": pytest.approx(1, abs=0.04)}


def test_one_file_of_any_extension(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("talk.dat").touch()
    expected = Clip("talk", str(tmp_path / "talk.dat"), channel=2)
    assert find_recordings(Path("talk.dat"), channel=2) == [expected]


def test_nothing_to_find(tmp_path):
    with pytest.raises(InputError, match="no audio files"):
        find_recordings(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        find_recordings(tmp_path / "gone")


def test_what_is_left_out_is_counted(tmp_path, monkeypatch):
    names(tmp_path, "a.MTS", "a.eaf", "b/a.EAF", "b/notes", ".hidden", "locked/c.wav")
    (tmp_path / "disk").symlink_to("unplugged")
    scandir = os.scandir

    def guarded(folder):
        if Path(folder).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", guarded)
    found = discover(tmp_path)
    assert [clip.name for clip in found.clips] == ["a"]
    assert found.unreadable == {"locked": "Permission denied", "disk": "No such file or directory"}
    assert by_extension(found.passed_over) == "2 .eaf, 1 with no extension"
