"""Which recording an EAF or a TextGrid describes, as a query source and as a reference."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from qbe_py.annotations.textgrid import Grid, write_textgrid
from qbe_py.annotations.tiers import Interval, Tier
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.labelling import read_labelling
from qbe_py.corpora.names import Names
from qbe_py.errors import InputError
from support.layouts import write_eaf, write_grid, write_noise
from support.media import sweep, write
from support.queries import examples

DOG = [(1, 2, "dog")]


@pytest.fixture(autouse=True)
def tapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "day1/talk", "day2/talk", "day2/song":
        write_noise(Path(f"tapes/{name}.wav"), seconds=9)


def link(url, offset=0):
    return f'MEDIA_URL="{url}" TIME_ORIGIN="{1000 * offset}"'


def reference(path, tier=None):
    table = read_labelling(Path(path), tier, Names(find_recordings(Path("tapes")))).table
    return table.select("recording", "start", "end", "label").rows()


@pytest.mark.parametrize(
    "url",
    [
        r"file:///C:\field\tapes\day2\talk.wav",
        "file:///D:/old/day2/TALK.WAV",
        r"..\tapes\day2\talk.wav",
        "file:///Volumes/gone/day2/talk.MTS",
    ],
)
def test_an_eaf_describes_its_link_whatever_its_own_name(url):
    eaf = write_eaf(Path("notes/song.eaf"), [link(url, offset=2)], words=DOG)
    assert examples(eaf) == {"dog": [("tapes/day2/talk.wav", 3, 4)]}
    assert reference(eaf) == [("day2/talk", 3, 4, "dog")]


def test_each_link_has_its_own_offset():
    links = [link("file:///C:/s.mp4", offset=1), link("file:///C:/ZOOM1.wav", offset=3)]
    eaf = write_eaf(Path("tapes/s.eaf"), links, words=DOG)
    write_noise(Path("tapes/s.wav"), seconds=9).rename("tapes/s.mp4")
    assert examples(eaf) == {"dog": [("tapes/s.mp4", 2, 3)]}
    write_noise(Path("tapes/ZOOM1.wav"), seconds=9)
    assert examples(eaf) == {"dog": [("tapes/ZOOM1.wav", 4, 5)]}
    assert sorted(reference(eaf)) == [("ZOOM1", 4, 5, "dog"), ("s", 2, 3, "dog")]


def test_a_namesake_never_stands_in_without_a_word(caplog):
    def linking(url):
        return write_eaf(Path("notes/a.eaf"), [link(url)], words=DOG)

    assert examples(linking("file:///C:/1999/song.wav")) == {"dog": [("tapes/day2/song.wav", 1, 2)]}
    assert "day2/song.wav stands in" in caplog.text
    with pytest.raises(InputError, match=r"may be .*day1/talk\.wav or .*day2/talk\.wav"):
        examples(linking("file:///C:/1999/talk.wav"))
    with pytest.raises(InputError, match=r"cannot find its recording\. Put 'song\.wav'"):
        examples(linking("file:///C:/day1/song.wav"))


def two_microphones(first, second):
    speech, quiet = sweep(2), np.zeros(32000)
    write(Path(f"tapes/{first}.wav"), np.concatenate([speech, quiet]))
    write(Path(f"tapes/{second}.wav"), np.concatenate([quiet, speech]))
    tiers = {"words@A||Anna": [(0.5, 1, "dog")], "words@B||Ben": [(2.5, 3, "cat")]}
    return write_eaf(Path("tapes/s.eaf"), [link(f"{first}.wav"), link(f"{second}.wav")], **tiers)


@pytest.mark.parametrize(("first", "second"), [("s_anna", "s_ben"), ("Tr1", "Tr2")])
def test_a_speaker_is_cut_from_the_microphone_named_for_her_or_else_the_loudest(first, second):
    assert examples(two_microphones(first, second)) == {
        "dog": [(f"tapes/{first}.wav", 0.5, 1)],
        "cat": [(f"tapes/{second}.wav", 2.5, 3)],
    }


def test_a_lost_microphone_is_not_replaced_by_another_speaker_s():
    eaf, faults = two_microphones("s_anna", "s_ben"), []
    assert reference(eaf) == [("s_anna", 0.5, 1, "dog"), ("s_ben", 2.5, 3, "cat")]
    Path("tapes/s_ben.wav").unlink()
    assert list(examples(eaf, on_fault=faults.append)) == ["dog"]
    assert "tier 'words@B': cannot find its speaker's recording, 's_ben'" in str(*faults)


@pytest.mark.parametrize(
    ("tier", "terms"),
    [
        ("type=word", ["dog", "cat"]),
        ("type=word,participant=ben", ["cat"]),
        ("w*, participant=Anna", ["dog"]),
        ("type=gloss", ["Hund"]),
    ],
)
def test_tiers_by_type_and_participant(tier, terms):
    tiers = {"w1|word|Anna": DOG, "w2|word|Ben": [(3, 4, "cat")], "g|gloss|Anna": [(1, 2, "Hund")]}
    eaf = write_eaf(Path("tapes/day2/a.eaf"), [link("song.wav")], **tiers)
    assert list(examples(eaf, tier=tier)) == [row[-1] for row in reference(eaf, tier)] == terms


@pytest.mark.parametrize(("start", "end", "cut"), [(3, 12, 1), (-2, 7, 6), (3, 7, 4)])
def test_a_grid_that_does_not_start_at_zero(start, end, cut):
    """One that is as long as its sound was cut out with it. Another labels a part of the whole."""
    path = Path("tapes/day2/song.TextGrid")
    write_textgrid(Grid(start, end, [Tier("words", [Interval(4, 5, "dog")])]), path)
    assert examples(path) == {"dog": [("tapes/day2/song.wav", cut, cut + 1)]}
    assert reference(path) == [("day2/song", cut, cut + 1, "dog")]


def test_a_grid_that_fits_its_sound_in_neither_way_is_refused():
    path = Path("tapes/day2/song.TextGrid")
    write_textgrid(Grid(30, 60, [Tier("words", [Interval(40, 41, "dog")])]), path)
    with pytest.raises(InputError, match="runs from 30 to 60 s"):
        examples(path)


def test_one_bad_interval_or_file_does_not_stop_the_rest():
    grid = write_grid(Path("tapes/day2/song.TextGrid"), 12, words=[*DOG, (8, 11, "cat")])
    lost, faults = shutil.copy(grid, "lost.TextGrid"), []
    assert list(examples(lost, grid, on_fault=faults.append)) == ["dog"]
    assert str(faults[0]).startswith("lost.TextGrid: cannot find its recording")
    assert str(faults[1]).startswith(f"{grid}, 'cat' at 8 s: 11 s is past the end of")


def test_labels_lose_the_punctuation_of_their_sentence():
    words = [(1, 2, "“dog,”"), (3, 4, "dog."), (5, 6, "ng'ombe?"), (7, 8, "ba:")]
    found = examples(write_grid(Path("tapes/day2/song.TextGrid"), 9, words=words))
    assert {term: len(own) for term, own in found.items()} == {"dog": 2, "ng'ombe": 1, "ba:": 1}
