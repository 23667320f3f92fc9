from pathlib import Path

import pytest

from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.queries import parse_queries
from qbe_py.errors import InputError
from support.layouts import write_grid, write_noise, write_text

EAF = """<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR {}/></HEADER><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="1000"/>
</TIME_ORDER><TIER TIER_ID="t"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="x" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>dog</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ann/dog", "bo/dog", "bo/pets/cafe\u0301", "me@1-2":
        write_noise(tmp_path / f"{name}.wav")
    write_noise(tmp_path / "tapes/day 1/talk.wav", seconds=70, channels=2)


def parsed(*specs, **options):
    archive = {clip.name: clip for clip in find_recordings(Path("tapes"))}
    return {
        query.name: [
            (str(Path(c.path).relative_to(Path.cwd())), c.start, c.end, c.channel)
            for c in query.examples
        ]
        for query in parse_queries(specs, archive=archive, **options)
    }


def talk(start, end, channel=None):
    return "tapes/day 1/talk.wav", start, end, channel


def test_files_and_folders():
    assert list(parsed("bo", "me@1-2.wav", "me@1-2.wav")) == ["dog", "pets/café", "me@1-2"]


def test_clashing_names_take_their_folders():
    assert list(parsed("ann/dog.wav", "bo/dog.wav")) == ["ann/dog", "bo/dog"]
    write_text(Path("q.csv"), "term,file", "dog,bo/dog.wav")
    assert list(parsed("ann/dog.wav", "q.csv")) == ["ann/dog", "dog"]
    write_noise(Path("ann/dog.flac"))
    with pytest.raises(InputError, match="would both be the query 'dog'"):
        parsed("ann/dog.wav", "ann/dog.flac")


@pytest.mark.parametrize("name", ["tapes/day 1/talk.wav", "day 1/talk", "talk.wav", "Talk"])
@pytest.mark.parametrize("span", ["62.5-63", "1:02.5-0:01:03", "62,5–63"])
def test_spans(name, span):
    assert list(parsed(f"{name}@{span}").values()) == [[talk(62.5, 63)]]


def test_span_of_a_file_with_an_at_sign():
    assert parsed("me@1-2.wav@0-1") == {"me@1-2@0-1": [("me@1-2.wav", 0, 1, None)]}


def test_channel_leaves_mono_examples_alone():
    queries = parsed("talk@1-2", "ann/dog.wav", channel=2)
    assert [examples[0][3] for examples in queries.values()] == [2, None]


def test_table_rows_merge_by_term():
    write_text(
        Path("bo/q.tsv"),
        "term\tfile\tstart\tend\tchannel",
        "dog\tdog.wav",
        "café\tpets\\café.wav\t\t\t",
        f"dog\t{Path.cwd()}/tapes/day 1/talk.wav\t1\t2\t2",
        "dog\tday 1/talk@3-4",
        "dog\tdog.wav",
    )
    assert parsed("bo/q.tsv") == {
        "dog": [("bo/dog.wav", 0, None, None), talk(1, 2, 2), talk(3, 4)],
        "café": [("bo/pets/cafe\u0301.wav", 0, None, None)],
    }


@pytest.mark.parametrize(
    "lines",
    [
        ("Word;Audio file;Begin Time (s);End Time (s)", "dog;talk.wav;1,5;0:02"),
        ("query\trecording\tstart\tend\tscore", "dog\tday 1/talk\t1.5\t2\t0.3"),
        ("label,path,onset,duration", "dog,talk,1.5,0.5"),
    ],
)
def test_other_headings(lines):
    assert parsed(str(write_text(Path("q.csv"), *lines))) == {"dog": [talk(1.5, 2)]}


def test_only_an_apostrophe_that_guards_a_formula_is_dropped():
    write_text(Path("q.csv"), "term,file", "'-ka,talk@1-2", "'ka,talk@1-2")
    assert list(parsed("q.csv")) == ["-ka", "'ka"]


def test_a_corpus_table():
    write_noise(Path("dev/queries/q1.flac"))
    write_text(Path("dev/queries.tsv"), "query\tterm", "q1\tdog")
    assert parsed("dev/queries.tsv") == {"dog": [("dev/queries/q1.flac", 0, None, None)]}


@pytest.mark.parametrize("folder", ["tapes/day 1", "notes"])
def test_textgrid_finds_its_audio_beside_it_or_in_the_archive(folder):
    grid = Path(folder, "talk.TextGrid")
    write_grid(grid, 70, mine=[(1, 2, "dog"), (3, 4, "cat"), (5, 6, "dog")], other=[(0, 1, "x")])
    assert parsed(str(grid), tier="mine") == {"dog": [talk(1, 2), talk(5, 6)], "cat": [talk(3, 4)]}


@pytest.mark.parametrize(
    "link",
    [
        'MEDIA_URL="file:///C:/gone.wav" RELATIVE_MEDIA_URL="../tapes/day%201/talk.wav"',
        'MEDIA_URL="file:///C:/Users/ann/talk.wav"',
    ],
)
def test_eaf_finds_its_media(link):
    write_text(Path("notes/session.eaf"), EAF.format(link))
    assert parsed("notes/session.eaf") == {"dog": [talk(0.5, 1)]}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("cat.wav", "no file or recording 'cat.wav'"),
        ("", "no file or recording"),
        ("talk@12", "A span is written"),
        ("talk@3-2", "not after the start"),
        ("talk@1200-1300", "past the end.*lasts 70 s"),
        ("q.xlsx", "as CSV"),
        ("q.tsv", "No such file"),
    ],
)
def test_bad_arguments(spec, message):
    with pytest.raises(InputError, match=message):
        parsed(spec)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("dog,talk,1,,", "both start and end"),
        ("dog,talk@1-2,1,2,", "both after the file and in columns"),
        ("dog,talk,1,2,3", "has no channel 3"),
        ("dog,talk,1,2,0", "counted from 1"),
        ("dog,,1,2,", "no value for 'file'"),
    ],
)
def test_bad_rows(row, message):
    write_text(Path("q.csv"), "term,file,start,end,channel", row)
    with pytest.raises(InputError, match=f"q.csv, line 2: .*{message}"):
        parsed("q.csv")
