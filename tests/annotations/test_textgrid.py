import random
import shutil
import subprocess

import pytest

from qbe_py.annotations.textgrid import Grid, read_textgrid, write_textgrid
from qbe_py.annotations.tiers import Interval, Tier
from qbe_py.errors import InputError

needs_praat = pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
LABELS = [
    "dog",
    'say "hi"',
    '"',
    "café",
    "ŋ̍ 語 😀",
    "a\nb",
    " x ",
    "! 3",
    "<exists>",
    "xmin = 1",
    "",
]
SHORT = '''File type = "ooTextFile"
Object class = "TextGrid"

-1 2.5 ! the domain, 2 numbers
<exists> 3 tiers
"IntervalTier" "words" -1 2.5 3
-1 6.25e-05 "" 6.25e-05 3/2 "café ""x""" 1.4999999 2.5 "two
lines"
"TextTier" "tones" 0 2 1 time\u00a0=\u00a0120% mark = "H"
"IntervalTier" "words" 0 2 1 1 1 "sp"'''
SHORT_GRID = Grid(
    -1,
    2.5,
    [
        Tier(
            "words",
            [(-1, 6.25e-05, ""), (6.25e-05, 1.5, 'café "x"'), (1.4999999, 2.5, "two\nlines")],
            domain=(-1, 2.5),
        ),
        Tier("tones", [(1.2, 1.2, "H")], points=True, domain=(0, 2)),
        Tier("words", [(1, 1, "sp")], domain=(0, 2)),
    ],
)


def random_grid(seed):
    rng = random.Random(seed)
    start = rng.choice([0, -1.5, 3, 1e-05])
    end = start + rng.choice([0.001, 2, 36000.123456789])
    tiers = []
    for _ in range(rng.randint(1, 4)):
        inner = sorted(rng.uniform(start, end) for _ in range(rng.randint(0, 5)))
        points = rng.random() < 0.3
        starts, ends = (inner, inner) if points else ([start, *inner], [*inner, end])
        intervals = [Interval(a, b, rng.choice(LABELS)) for a, b in zip(starts, ends, strict=True)]
        tiers.append(Tier(rng.choice(LABELS[:5]), intervals, points=points, domain=(start, end)))
    return Grid(start, end, tiers)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_values_are_read_whatever_stands_between_them(tmp_path, encoding, newline):
    path = tmp_path / "t.TextGrid"
    path.write_text(SHORT, encoding=encoding, newline=newline)
    assert read_textgrid(path) == SHORT_GRID


def test_what_is_written_is_read_back(tmp_path):
    for seed in range(30):
        write_textgrid(random_grid(seed), tmp_path / "t.TextGrid")
        assert read_textgrid(tmp_path / "t.TextGrid") == random_grid(seed)


def test_gaps_are_written_as_blank_intervals(tmp_path):
    write_textgrid(Grid(0, 3, [Tier("t", [Interval(1, 2, "a")])]), tmp_path / "t.TextGrid")
    (tier,) = read_textgrid(tmp_path / "t.TextGrid").tiers
    assert tier.intervals == [(0, 1, ""), (1, 2, "a"), (2, 3, "")]


@needs_praat
def test_every_form_that_praat_saves(tmp_path):
    forms = "text", "short text", "chronological text", "binary"
    script = []
    for seed in range(25):
        write_textgrid(random_grid(seed), tmp_path / f"{seed}.TextGrid")
        script += [f'Read from file: "{seed}.TextGrid"']
        script += [f'Save as {form} file: "{seed} {form}.TextGrid"' for form in forms]
    (tmp_path / "short.TextGrid").write_text(SHORT)
    script += ['Read from file: "short.TextGrid"', 'Save as binary file: "short.TextGrid"']
    (tmp_path / "save.praat").write_text("\n".join(script))
    subprocess.run(["praat", "--no-pref-files", "--run", tmp_path / "save.praat"], check=True)
    for seed in range(25):
        for form in forms:
            assert read_textgrid(tmp_path / f"{seed} {form}.TextGrid") == random_grid(seed)
    assert read_textgrid(tmp_path / "short.TextGrid") == SHORT_GRID


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a TextGrid"),
        ("start,end\n1,2", "not a TextGrid"),
        (SHORT.replace('"TextGrid"', '"Pitch 1"'), "holds a 'Pitch 1'"),
        (SHORT[:-7], "line 10: cut short"),
        (SHORT[:-1], "line 10: a text is cut short"),
        (SHORT.replace('""x""', '"x"'), "line 7: .* not doubled"),
        (SHORT.replace("2.5 3", "2.5 4"), "line 9: a number should come here"),
        (SHORT.replace("3/2", "--undefined--"), "line 7: '--undefined--' is not a finite"),
        ("ooBinaryFile\x08TextGrid\0\0", "byte 21: cut short"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "t.TextGrid").write_text(text)
    with pytest.raises(InputError, match=rf"t\.TextGrid.*{message}"):
        read_textgrid(tmp_path / "t.TextGrid")


def test_intervals_beyond_the_stated_size_are_mentioned(tmp_path):
    (tmp_path / "t.TextGrid").write_text(SHORT + '\n1 2 "lost"')
    assert "`size` is too small" in read_textgrid(tmp_path / "t.TextGrid").tiers[-1].faults[0]
