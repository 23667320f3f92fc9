import polars as pl

from qbe_py.export.terminal import format_hits
from support.media import hit_table


def test_columns_line_up_in_any_script():
    hits = hit_table(
        ("語語語", "a\x1b[2J", 1.0, 1.5, -0.25),
        ("ɔ́", "b", 0.0, 0.5, 12.0),
        ("語語語", "c", 3600.0, 3600.456, 0.5),
    )
    assert format_hits(hits).split("\n") == [
        "query   rank  recording    start      end   score",
        "語語語     1  c          3600.00  3600.46   0.500",
        "語語語     2  a [2J         1.00     1.50  -0.250",
        "ɔ́          1  b             0.00     0.50  12.000",
    ]


def test_no_hits():
    assert format_hits(hit_table()) == "No hits."


def test_probabilities_marks_and_copies_are_shown():
    hits = hit_table(("q", "a", 1.0, 1.5, 1.0), ("q", "b", 0.0, 0.5, 0.5)).with_columns(
        probability=pl.Series([1.0, 0.2599]),
        mark=pl.Series(["right", None]),
        copies=pl.Series([None, "c@0.00-0.50"]),
    )
    assert format_hits(hits).split("\n") == [
        "query  rank  recording  start   end  score  probability  mark   copies",
        "q         1  a           1.00  1.50  1.000         1.00  right",
        "q         2  b           0.00  0.50  0.500         0.25         c@0.00-0.50",
    ]
