"""Tiers as ELAN, Praat and Audacity export them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from qbe_py.errors import InputError
from support.layouts import write_eaf, write_grid, write_noise, write_text
from support.queries import examples

EXPECTED = {"dog": [("tapes/talk.wav", 1.5, 2)], "start": [("tapes/talk.wav", 3, 4.25)]}
MEDIA = '"#file:///C:/a/tapes/talk.wav -- offset: 0, duration: 00:00:09.000 / 9.000 / 9000"'
EXPORTS = {
    "audacity": ["1.500000|2.000000|dog", "\\|100.0|3000.0", "3.000000|4.250000|start"],
    "audacity in German": ["1,500000|2,000000|dog", "3,000000|4,250000|start"],
    "elan": [
        "words|Anna|00:00:01.500|1.5|00:00:02.000|2.0|00:00:00.500|0.5|dog",
        "words||00:00:03.000|3.0|00:00:04.250|4.25|00:00:01.250|1.25|start",
        'notes||00:00:01.000|1.0|00:00:05.000|5.0|00:00:04.000|4.0|said "to begin',
    ],
    "elan in milliseconds": ["words|1|1500|2000|500|dog", "words|2|3000|4250|1250|start"],
    "elan with ids": [MEDIA, "", "words|1.5|2.0|dog  [a1]", "words|3.0|4.25|start  [a2]"],
    "elan by tier": [
        MEDIA,
        "Begin Time - PAL|Begin Time - msec|End Time - PAL|End Time - msec|words|gloss",
        "00:00:01:12|1500|00:00:02:00|2000|dog|Hund",
        "00:00:02:00|2000|00:00:03:00|3000||pause",
        "00:00:03:00|3000|00:00:04:06|4250|start|",
    ],
    "elan in French": [
        "Temps de départ - ss.msec|temps de fin - ss.msec|Durée - ss.msec|mots|Fichier",
        "1.5|2.0|0.5|dog|talk.eaf",
        "3.0|4.25|1.25|start|talk.eaf",
    ],
    "elan as CSV": [
        '"Begin Time - hh:mm:ss.ms","End Time - hh:mm:ss.ms","word","File"',
        '00:00:01.500,00:00:02.000,"dog","talk.wav"',
        '00:00:03.000,00:00:04.250,"start","talk.wav"',
    ],
}


@pytest.fixture(autouse=True)
def tapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_noise(Path("tapes/talk.wav"), seconds=9)
    write_noise(Path("tapes/song.wav"), seconds=9)


def export(name, *lines):
    return write_text(Path(name), *(line.replace("|", "\t") for line in lines))


@pytest.mark.parametrize("kind", EXPORTS)
def test_exports_as_they_come(kind):
    lines = EXPORTS[kind]
    named = any("talk" in line for line in lines)
    assert examples(export("tapes/a.txt" if named else "tapes/talk.txt", *lines)) == EXPECTED


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
def test_the_tables_that_praat_saves():
    words = [(1.5, 2, "dog"), (3, 4.25, "start")]
    write_grid(Path("tapes/talk.TextGrid"), 9, words=words, notes=[(1, 5, "é ŋ")])
    script = write_text(
        Path("tapes/save.praat"),
        'Read from file: "talk.TextGrid"',
        'Down to Table: "yes", 6, "yes", "yes"',
        'Save as tab-separated file: "talk.tsv"',
        'Save as comma-separated file: "talk.csv"',
    )
    subprocess.run(["praat", "--no-pref-files", "--run", script.absolute()], check=True)
    assert examples("tapes/talk.tsv") == examples("tapes/talk.csv") == EXPECTED


def test_an_export_of_several_eafs_takes_each_one_s_media():
    write_eaf(Path("notes/a.eaf"), ['MEDIA_URL="../tapes/song.wav" TIME_ORIGIN="1000"'], words=[])
    lines = "words||1.5|2.0|dog|a.eaf", "words||3.0|4.0|dog|talk.eaf", "words||3.0|4.0|cat|gone.eaf"
    faults = []
    found = examples(export("notes/all.txt", *lines), on_fault=faults.append)
    assert found == {"dog": [("tapes/song.wav", 2.5, 3), ("tapes/talk.wav", 3, 4)]}
    assert "cannot find its recording. Put 'gone.wav'" in str(*faults)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["word|file|Anfang|Ende", "dog|talk|1.5|2"], "times in column 3, 'Anfang' and column 4"),
        (["word|file|t1|t2", "dog|talk|0:01.5|0:02"], "times in column 3, 't1'"),
        (["word|t1|t2", "dog|1.5|2"], "times in column 2, 't1'"),
        (["word|file|Time", "dog|talk|1.5"], "times in column 3, 'Time'"),
        (["word|file|start (samples)|end (samples)", "dog|talk|8000|16000"], "unknown unit"),
        (["Begin Time - PAL|End Time - PAL|word", "00:00:01:12|00:00:02:00|dog"], "unknown unit"),
        (["words|00:00:01:12|00:00:02:00|dog"], "export begin and end times"),
    ],
)
def test_times_that_cannot_be_used_are_refused(lines, message):
    with pytest.raises(InputError, match=message):
        examples(export("tapes/talk.txt", *lines))


def test_numbers_that_are_no_times_are_let_be():
    table = export("a.tsv", "word|file|age|year", "dog|talk|35|1999", "cat|song|61|2004")
    assert examples(table)["cat"] == [("tapes/song.wav", 0, None)]
