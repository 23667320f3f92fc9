import csv
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.errors import InputError
from qbe_py.tables import numbers, read_table, seconds


def table(folder, text, **options):
    path = folder / "t.tsv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, ["term", "file"], ["start"], **options)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("term\tfile\ncafé\ta b.wav\n", 2),
        ("\ufeffTerm;FILE\r\ncafe\u0301;a b.wav\r\n;\r\n", 2),
        ("term,file\rcafé,a b.wav", 2),
        ('Each term and its file\n\n,file ,notes, term\n\n1,"a b.wav",, café ,\n', 5),
        ('term   file\n  café   "a b.wav"\n', 2),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, line):
    assert table(tmp_path, text).to_dicts() == [{"term": "café", "file": "a b.wav", "line": line}]


def test_own_heading_wins_over_a_synonym(tmp_path):
    synonyms = {"term": ["word"], "file": ["file name"]}
    read = table(tmp_path, "word,term,File_Name,Start (s)\nw,t,f,\n", synonyms=synonyms)
    assert read.rows() == [("t", "f", None, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("term\tpath\na\tb\n", "no column is headed 'file'"),
        ("term,file,file\na,b,c\n", "line 1: two columns"),
        ("term,file,start (samples)\na,b,1\n", "line 1: unknown unit"),
        ("term,file,start_frame\na,b,1\n", "line 1: unknown unit"),
        ("term,file\na,b\n\nc\n", "line 4: no value for 'file'"),
        ("term,file,start\na,b,1,5\n", "line 2: more cells"),
        ('term,file\na,b\nc"d,e\nf,g\n', "line 3: a stray quote"),
        ("term,file\nb,é\n".encode("latin-1"), "line 2: not UTF-8"),
        (b"PK\3\4\0\0", "not UTF-8"),
    ],
)
def test_faults_name_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"t.tsv.*{message}"):
        table(tmp_path, text)


cells = st.text('ab,;\t"\n é', min_size=1, max_size=6).filter(lambda cell: cell == cell.strip())


@given(rows=st.lists(st.tuples(cells, cells), max_size=5), separator=st.sampled_from("\t,;"))
def test_reads_what_the_csv_module_writes(tmp_path_factory, rows, separator):
    text, expected = io.StringIO(), []
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(["term", "file"])
    for row in rows:
        expected.append((*row, text.getvalue().count("\n") + 1))
        writer.writerow(row)
    assert table(tmp_path_factory.getbasetemp(), text.getvalue()).rows() == expected


def column(*values):
    return pl.DataFrame({"x": values}).with_row_index("line", 1)


def test_decimal_commas_and_clock_times():
    assert numbers(column("1,234", "-0,5", None), "x", "t").to_list() == [1.234, -0.5, None]
    times = seconds(column("1:02.5", "1:00:01", "3", "2 s"), "x", "t")
    assert times.to_list() == [62.5, 3601, 3, 2]


@pytest.mark.parametrize("value", ["1,234", "nan", "inf", "soon", "1:75", "-1"])
def test_a_doubtful_time_is_refused(value):
    with pytest.raises(InputError, match=f"line 2: x '{value}'"):
        seconds(column("1.5", value), "x", "t")
