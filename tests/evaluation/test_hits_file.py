import pytest

from qbe_py.errors import InputError
from qbe_py.evaluation import detection_lists
from qbe_py.evaluation.hits_file import known, read_hits
from qbe_py.export import table
from qbe_py.export.nist import write_detections
from support.scoring import HITS, hits_of, reference_of

HEADER = "query\trecording\tstart\tend\tscore"
HIT = '<term file="a" channel="1" tbeg="1" dur="1" score="{}" decision="YES"/>'
WRITERS = {
    "hits.tsv": table.write_tsv,
    "hits.csv": table.write_csv,
    "hits.jsonl": table.write_jsonl,
    "stdlist.xml": lambda hits, out: write_detections(hits, out, "stdlist", []),
    "kwslist.xml": lambda hits, out: write_detections(hits, out, "kwslist", []),
}


def rows(path, *more):
    return read_hits(path).select(*HITS, *more).rows()


def stdlist(*lines):
    body = "\n".join(lines)
    return f'<stdlist>\n<detected_termlist termid="q">\n{body}\n</detected_termlist>\n</stdlist>'


@pytest.mark.parametrize("file", WRITERS)
@pytest.mark.parametrize(
    "name", ["plain", "-ing", "'=1+1", "'tis", 'a "b" <&>, c', '5" reel', "007", "mbóshi/ω", "NA"]
)
def test_what_qbe_writes_is_read_back(tmp_path, file, name):
    hits = [(name, name, 0.5, 1.25, -1e-7, 2, True), ("q", "r", 3, 4, 0.1, 1, False)]
    WRITERS[file](hits_of(hits, "channel", "decision"), tmp_path / file)
    assert rows(tmp_path / file, "channel", "decision") == hits


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\tspeaker\r\ncafe\u0301 \ta\t1\t2.5\t-3\tx\r\n",
        f"\ufeff{HEADER}\n\ncafé\ta\t1\t2.5\t-3\n\n",
        "My hits\nScore;Query;Recording;Start (s);End (s)\n-3,0;café;a;0:01;2,5\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "hits.tsv").write_bytes(text.encode())
    assert rows(tmp_path / "hits.tsv") == [("café", "a", 1, 2.5, -3)]


@pytest.mark.parametrize(
    "text",
    [
        stdlist(HIT.format(1), HIT.format(2)),
        stdlist(HIT.format(1), HIT.format(2)).replace("\n", ""),
        stdlist(HIT.format(1), HIT.format(2)).replace("\n", "\r\n  ").replace("/>", " />"),
        stdlist(HIT.format(1), "<!--", HIT.format("NaN"), "-->", HIT.format(2)),
        stdlist(HIT.format(1), HIT.format(2)).replace(
            'file="a" channel="1"', 'channel="1" file="a"'
        ),
        stdlist(HIT.format(1), "<!-- a - remark -->", "", HIT.format(2)),
        stdlist(HIT.format(1), HIT.format(2).replace('"', "'").replace(" ", "\n")),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("batch", [60, 1 << 20])
def test_any_spelling_of_the_xml_gives_the_same_hits(tmp_path, monkeypatch, text, encoding, batch):
    monkeypatch.setattr(detection_lists, "BATCH_BYTES", batch)
    monkeypatch.setattr(detection_lists, "BATCH_HITS", batch // 60)
    (tmp_path / "hits.xml").write_bytes(text.encode(encoding))
    assert rows(tmp_path / "hits.xml") == [("q", "a", 1, 2, 1), ("q", "a", 1, 2, 2)]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("h.tsv", f"{HEADER}\nq\ta\t0\t1\t1\nq\ta\t0\t1\tNaN\n", "line 3: score 'NaN'"),
        ("h.tsv", f"{HEADER}\nq\ta\t0\t1\tinf\n", "line 2: score 'inf'"),
        ("h.tsv", f"{HEADER}\nq\ta\t0\t1\t1\n\nq\ta\t0\t1\n", "line 4: no value for 'score'"),
        ("h.tsv", f"{HEADER}\nq\ta\t0\t1\t1\t1\n", "line 2: more cells"),
        ("h.tsv", f"{HEADER}\nq\ta\t2\t1\t1\n", "line 2: the hit ends before"),
        ("h.tsv", f"{HEADER}\tdecision\nq\ta\t0\t1\t1\tmaybe\n", "line 2: decision 'maybe'"),
        (
            "h.tsv",
            f"{HEADER}\tdecision\nq\ta\t0\t1\t1\tNO\nq\ta\t0\t1\t1\t\n",
            "line 3: no decision",
        ),
        ("h.tsv", f"{HEADER}\nq\ta\t0\t1\t1\n\nx\ta\t0\t1\t1\n", "line 4: unknown term 'x'"),
        ("h.tsv", f"{HEADER}\nq\tz\t0\t1\t1\n", "line 2: unknown recording 'z'"),
        ("h.tsv", f"{HEADER}\nq\tx/a\t0\t1\t1\nq\ty/a\t0\t1\t1\n", "line 2: unknown recording"),
        ("h.jsonl", '\n{"query": "q"}\n', "line 2: .*recording"),
        ("h.xml", stdlist(HIT.format(1), HIT.format("NaN")), "line 4: score 'NaN'"),
        ("h.xml", stdlist(HIT.format(1), HIT.replace('"a"', '"z"').format(1)), "line 4: unknown"),
        ("h.xml", stdlist(HIT.format(1), HIT.format(1), "<term/>"), "line 5: <term> has no file"),
        ("h.xml", stdlist(HIT.format(1), HIT.format(1))[:-3], "line 6: malformed"),
        ("h.xml", f"<stdlist>\n{HIT.format(1)}\n</stdlist>", "line 2: <term> is in no list"),
        ("h.xml", "<ecf/>", "not a <stdlist>"),
        ("h.xml", "", "malformed"),
        (
            "h.xml",
            '<!DOCTYPE stdlist [<!ENTITY e "1">]>\n' + stdlist(HIT.format("&e;")),
            "entities",
        ),
        ("h.xml", '<!DOCTYPE stdlist [<!ENTITY e "1">]>\n' + stdlist(HIT.format(1)), "entities"),
    ],
)
def test_faults_name_the_file_and_line(tmp_path, file, text, message):
    (path := tmp_path / file).write_text(text)
    with pytest.raises(InputError, match=f"{file}.*{message}"):
        known(read_hits(path), path, reference_of([], {"q": "w"}, [("a", 1, 0, 9)]))


@pytest.mark.parametrize("quote", ['"', "'"])
@pytest.mark.parametrize("last", [HIT.format("x"), HIT.format(1).replace('"a"', '"z"')])
def test_lines_are_counted_past_what_libxml2_keeps(tmp_path, quote, last):
    text = stdlist(HIT.format(1), "\n" * 69995, HIT.format(1), last, HIT.format(1))
    (path := tmp_path / "h.xml").write_text(text.replace('"', quote))
    with pytest.raises(InputError, match="line 70001:"):
        known(read_hits(path), path, reference_of([], {"q": "w"}, [("a", 1, 0, 9)]))


def test_names_become_the_references(tmp_path):
    (path := tmp_path / "h.tsv").write_text(f"{HEADER}\nq \tAudio/a.wav\t0\t1\t1\nq \tb \t0\t1\t1")
    truth = reference_of([], {"q ": "w"}, [("a", 1, 0, 9), ("b ", 1, 0, 9)])
    hits = known(read_hits(path), path, truth)
    assert hits.select("query", "recording").rows() == [("q ", "a"), ("q ", "b ")]
