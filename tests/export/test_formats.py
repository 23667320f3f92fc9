import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile
from lxml import etree

from qbe_py.annotations.elan import read_eaf
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import find_recordings
from qbe_py.errors import InputError
from qbe_py.export import clips
from qbe_py.export.formats import FORMATS, check_destination, write_hits
from support.marking import as_praat_reads
from support.media import hit_table, sweep, write

ODD = 'ŋɔ́ "<&>"!'
QUERIES = [Query(name, ()) for name in (ODD, "plain")]
#  ODD    0.5 ======== 1.0
#             0.8 ======== 1.4
#  plain  | 0                   1.9 ===|=== 2.2   (the file ends at 2)
HITS = hit_table(
    (ODD, "a/talk 1", 0.5, 1.0, 0.9),
    (ODD, "a/talk 1", 0.8, 1.4, 0.8),
    ("plain", "a/talk 1", 0.0, 0.0, 0.7),
    ("plain", "a/talk 1", 1.9, 2.2, 0.6),
)
INTERVALS = [
    (ODD, 0.5, 1.0, f"{ODD} #1 (0.900)"),
    ("plain", 0.0, 0.001, "plain #1 (0.700)"),
    ("plain", 1.9, 2.0, "plain #2 (0.600)"),
    (f"{ODD}~2", 0.8, 1.4, f"{ODD} #2 (0.800)"),
]


@pytest.fixture
def many(tmp_path):
    for name in ("a/talk 1", "b/talk 1", "quiet"):
        write(tmp_path / f"audio/{name}.wav", sweep(2))
    return {clip.name: clip for clip in find_recordings(tmp_path / "audio")}


@pytest.fixture
def one(many):
    return {"a/talk 1": many["a/talk 1"]}


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
@pytest.mark.parametrize(("hits", "expected"), [(HITS, INTERVALS), (HITS.clear(), [])])
def test_praat_opens_the_textgrid(tmp_path, one, hits, expected):
    write_hits(hits, tmp_path / "hits.TextGrid", one, QUERIES)
    assert as_praat_reads(tmp_path / "hits.TextGrid") == expected


def test_eaf_is_linked_to_its_media(tmp_path, one):
    (out,) = write_hits(HITS[:3], tmp_path / "out/hits.EAF", one, QUERIES)
    found = [(tier.name, *interval) for tier in read_eaf(out).tiers for interval in tier.intervals]
    assert found == INTERVALS[:2] + INTERVALS[3:]
    root = etree.parse(out).getroot()
    assert root.get("FORMAT") == "3.0"
    assert [child.tag for child in root] == [
        "HEADER",
        "TIME_ORDER",
        *3 * ["TIER"],
        "LINGUISTIC_TYPE",
    ]
    assert root.xpath("//@TIME_VALUE") == ["0", "1", "500", "800", "1000", "1400"]
    assert dict(root.find("HEADER/MEDIA_DESCRIPTOR").attrib) == {
        "MEDIA_URL": f"file://{tmp_path}/audio/a/talk 1.wav",
        "MIME_TYPE": "audio/x-wav",
        "RELATIVE_MEDIA_URL": "../audio/a/talk 1.wav",
    }


def test_nist_detections_name_the_channel_searched(tmp_path):
    recordings = {"a/talk 1": Clip("a/talk 1", "talk.sph", channel=2)}
    (out,) = write_hits(HITS, tmp_path / "hits.kwslist.xml", recordings, QUERIES)
    assert etree.parse(out).xpath("//kw/@channel") == 4 * ["2"]


def test_audacity_labels(tmp_path, one):
    (out,) = write_hits(HITS[1:3], tmp_path / "hits.txt", one, QUERIES)
    expected = f"0.000\t0.001\tplain #1 (0.700)\n0.800\t1.400\t{ODD} #1 (0.800)\n"
    assert out.read_text("utf-8") == expected


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf", ".txt"])
def test_many_recordings_give_a_folder(tmp_path, many, suffix):
    many["../out"] = Clip("../out", "gone.wav")
    others = [("plain", name, 0.0, 1.0, 0.0) for name in ("b/talk 1", "../out")]
    out = tmp_path / f"hits{suffix}"
    files = write_hits(pl.concat([HITS, hit_table(*others)]), out, many, QUERIES)
    assert set(files) == {out / f"{name}{suffix}" for name in ("a/talk 1", "b/talk 1", "_./out")}
    assert set(files) == set(out.rglob(f"*{suffix}"))


def test_annotations_may_go_beside_the_audio_once(tmp_path, many):
    files = write_hits(HITS, tmp_path / "audio", many, QUERIES, "TextGrid")
    assert files == [tmp_path / "audio/a/talk 1.TextGrid"]
    with pytest.raises(InputError, match=r"already holds a/talk 1\.TextGrid"):
        check_destination(tmp_path / "audio", "textgrid")


def test_clips(tmp_path, many):
    out = tmp_path / "audio/hits"
    *files, listing = write_hits(HITS, out, many, QUERIES, "clips")
    assert files[0] == out / "ŋɔ́ __&__!/1_a_talk 1_0.50.wav"
    assert [out / name for name in pl.read_csv(listing, separator="\t")["clip"]] == files
    np.testing.assert_allclose(soundfile.read(files[0])[0], sweep(2)[8000:16000], atol=1e-4)
    assert [soundfile.info(file).frames for file in files] == [8000, 9600, 160, 1600]
    assert find_recordings(tmp_path / "audio") == list(many.values())


def test_clips_say_what_they_leave_out(tmp_path, many, monkeypatch, caplog):
    monkeypatch.setattr(clips, "MOST_CLIPS", 2)
    monkeypatch.setattr(clips, "LEAST_A_QUERY", 1)
    Path(many["quiet"].path).unlink()
    hits = pl.concat([HITS, hit_table(("plain", "quiet", 0.0, 1.0, 5.0))])
    files = write_hits(hits, tmp_path / "hits.clips", many, QUERIES)
    assert [file.name for file in files] == ["1_a_talk 1_0.50.wav", "clips.tsv"]
    assert "best 1 hits of each query, 2 of 5" in caplog.text
    assert "1 of 2 clips could not be cut" in caplog.text


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("hits", [HITS, HITS.clear(), HITS.with_columns(decision=True)])
def test_a_second_search_replaces_only_tables_and_reports(tmp_path, one, format, hits):
    out = tmp_path / f"hits{FORMATS[format].suffixes[0].upper()}"
    assert all(file.is_file() for file in write_hits(hits, out, one, QUERIES))
    if format in ("textgrid", "eaf", "audacity", "clips"):
        with pytest.raises(InputError, match="never overwrites"):
            write_hits(hits, out, one, QUERIES)
    else:
        before = out.read_bytes()
        write_hits(HITS[:1], out, one, QUERIES)
        assert out.read_bytes() != before


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "content",
    [
        b"term\tfile\nword\tword.wav\n",
        b"query\trecording\tstart\tend\tscore\tcorrect\nq\tr\t0\t1\t1\tyes\n",
        b"<!doctype html><p>My page",
        b"RIFF\xff\xff\0\0WAVE",
    ],
    ids=["queries", "notes", "page", "audio"],
)
def test_a_users_file_is_never_replaced(tmp_path, one, format, content):
    (tmp_path / "mine").write_bytes(content)
    with pytest.raises(InputError, match="mine: already exists"):
        write_hits(HITS, tmp_path / "mine", one, QUERIES, format)
    assert (tmp_path / "mine").read_bytes() == content


def test_a_bad_destination_is_refused_before_the_search(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder.tsv").mkdir()
    os.mkfifo(tmp_path / "pipe.tsv")
    causes = {
        "hits.xlsx": "unknown kind of output.*TextGrid",
        "file/deep/hits.tsv": "file is not a folder",
        "folder.tsv": "is a folder",
        "pipe.tsv": "not an ordinary file",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            check_destination(tmp_path / name)
    with pytest.raises(InputError, match="unknown format 'xls'"):
        check_destination(tmp_path / "hits.tsv", "xls")
