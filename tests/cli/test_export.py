import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile

from qbe_py.annotations.textgrid import Grid, read_textgrid, write_textgrid
from qbe_py.annotations.tiers import Interval, Tier
from qbe_py.audio.clip import Clip
from qbe_py.cli.main import main
from qbe_py.corpora.queries import parse_queries
from qbe_py.marks.file import MarksFile
from qbe_py.marks.records import Hit
from qbe_py.marks.sounds import stored_example
from support.marking import as_praat_reads, check_extends, place, tiers, write_eaf
from support.media import sweep, write

ODD = '=ŋɔ́ "<&>" مَرْحَبًا'
#  day1/talk   ODD  0.5 ===== 1.0      2 (wrong) 2.5    3 (no mark) 3.5
#              dog      0.8 ===== 1.4
#  day2/talk   dog                     2 ======= 2.5
DAY_1 = {"qbe": [(0.5, 1.0, ODD)], "qbe~2": [(0.8, 1.4, "dog")]}
DAY_2 = {"qbe": [(2.0, 2.5, "dog")]}


@pytest.fixture(autouse=True)
def field(tmp_path, monkeypatch):
    """Two recordings of one name and size, and their marks file."""
    monkeypatch.chdir(tmp_path)
    first = write(tmp_path / "field/day1/talk.wav", sweep(4))
    second = write(tmp_path / "field/day2/talk.wav", -sweep(4))
    with closing(MarksFile(tmp_path / "field/qbe-marks.sqlite")) as marks:
        odd, dog = marks.terms.add(ODD), marks.terms.add("dog", "dawg")
        marks.terms.add_example(odd, stored_example(Clip("said", str(first), 0, 0.4)))
        marks.hits.replace_unmarked(odd, [Hit(odd, place(marks, first, 3, 3.5))])
        marks.hits.mark(odd, place(marks, first, 0.5, 1), "right")
        marks.hits.mark(odd, place(marks, first, 2, 2.5), "wrong")
        marks.hits.mark(dog, place(marks, first, 0.8, 1.4), "right")
        marks.hits.mark(dog, place(marks, second, 2, 2.5), "right")


@pytest.fixture
def export(capsys):
    """Runs the command, and gives its status and messages."""
    return lambda arguments: (main(["export", *arguments.split()]), capsys.readouterr().err)


def added(path):
    return {name: tier for name, tier in tiers(Path(path)).items() if name.startswith("qbe")}


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*.*"))


def write_grid(path, end=4.0):
    words = Tier("words", [Interval(0.1234567, 0.9, 'say "ɲ" again')])
    tones = Tier("tones", [Interval(0.5, 0.5, "H*")], points=True)
    write_textgrid(Grid(0, end, [words, tones]), Path(path))


def test_an_eaf_gains_the_confirmed_hits_and_keeps_all_else(export):
    original = write_eaf(Path("field/day1/session.eaf"), "talk.wav")
    before = original.read_bytes()
    status, said = export(f"field --into {original} --out merged.eaf")
    assert status == 0 and "Other recordings with confirmed hits, which are left out: 1" in said
    assert tiers(Path("merged.eaf")) == tiers(original) | DAY_1
    check_extends(Path("merged.eaf"), original)
    assert original.read_bytes() == before


def test_a_second_export_leaves_the_first_ones_tiers(export):
    write_eaf(Path("field/day2/a.eaf"), "talk.wav")
    export("field --into field/day2/a.eaf --out field/day2/b.eaf")
    assert export("field --into field/day2/b.eaf --out c.eaf")[0] == 0
    assert added("c.eaf") == DAY_2 | {"qbe~2": DAY_2["qbe"]}
    check_extends(Path("c.eaf"), Path("field/day2/b.eaf"))


def test_times_are_on_the_eafs_own_clock(export):
    write_eaf(Path("field/day1/talk.eaf"), "talk.wav", origin=1.1)
    status, said = export("field --into field/day1/talk.eaf --out out --tier qbe-dogs")
    assert added("out/talk.eaf") == {"qbe-dogs": [(0, 0.3, "dog")]}
    assert status == 1 and "at 0.5 s is before the media's offset" in said


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
@pytest.mark.parametrize(
    ("grid_end", "hit_end", "new_end"), [(4, 2.5, 4), (2.499, 2.499, 2.499), (1, 2.5, 2.5)]
)
def test_praat_opens_the_copy_of_a_textgrid(export, grid_end, hit_end, new_end):
    write_grid("field/day2/talk.TextGrid", grid_end)
    assert export("field --into field/day2/talk.TextGrid --out copy.TextGrid")[0] == 0
    copy, original = map(read_textgrid, map(Path, ("copy.TextGrid", "field/day2/talk.TextGrid")))
    assert (copy.end, copy.tiers[:2]) == (new_end, original.tiers)
    assert as_praat_reads(Path("copy.TextGrid"))[-1] == ("qbe", 2, hit_end, "dog")


def test_a_textgrid_that_cannot_be_read_whole_is_not_copied(export):
    write_grid(path := Path("field/day2/talk.TextGrid"))
    path.write_text(path.read_text("utf-8").replace("size = 2", "size = 1"), "utf-8")
    status, said = export(f"field --into {path} --out copy.TextGrid")
    assert status == 2 and "A copy would lose that" in said and not Path("copy.TextGrid").exists()


def test_a_folder_is_mirrored_and_one_bad_file_stops_no_other(export):
    write_eaf(Path("field/day1/session.eaf"), "talk.wav")
    write_eaf(Path("field/day1/other.eaf"), "elsewhere.wav")
    Path("field/broken.eaf").write_text("<ANNOTATION_DOCUMENT")
    status, said = export("field --into field --out out")
    assert status == 1 and "broken.eaf" in said
    assert files("out") == ["day1/session.eaf", "day2/talk.eaf"]
    assert (added("out/day1/session.eaf"), added("out/day2/talk.eaf")) == (DAY_1, DAY_2)


def test_with_no_files_of_hers_each_recording_gets_one(export):
    assert export("field --format textgrid --out out")[0] == 0
    assert (added("out/day1/talk.TextGrid"), added("out/day2/talk.TextGrid")) == (DAY_1, DAY_2)


@pytest.mark.parametrize(
    "arguments",
    ["--into field --out field", "--into field/day1/talk.eaf --out field/day1/talk.eaf"],
)
def test_originals_are_never_overwritten(export, arguments):
    before = write_eaf(Path("field/day1/talk.eaf"), "talk.wav").read_bytes()
    status, said = export(f"field {arguments}")
    assert status == 2 and "never overwrites" in said
    assert Path("field/day1/talk.eaf").read_bytes() == before
    assert not Path("field/day2/talk.eaf").exists()


def test_marks_follow_their_recordings_contents(export):
    Path("field").rename("moved")
    Path("moved/day1/talk.wav").rename("moved/day1/story.wav")
    shutil.copytree("moved/day2", "moved/backup")
    for name, media in (("day1", "story.wav"), ("day2", "talk.wav"), ("backup", "talk.wav")):
        write_eaf(Path(f"moved/{name}/notes.eaf"), media)
    assert export("moved/qbe-marks.sqlite --into moved --out out")[0] == 0
    assert [added(f"out/{name}") for name in files("out")] == [DAY_2, DAY_1, DAY_2]


def test_hits_in_a_recording_that_has_changed_are_not_exported(export):
    write(Path("field/day1/talk.wav"), sweep(4)[::-1])
    status, said = export("field --out out.eaf")
    assert status == 1 and "day1/talk.wav: has changed or moved" in said
    assert added("out.eaf") == DAY_2


@pytest.mark.parametrize("table", ["marks.tsv", "marks.csv"])
def test_a_table_holds_everything_and_exports_as_the_marks_file_does(export, table):
    assert export(f"field --out {table}")[0] == 0
    odd, dog = parse_queries([table])
    assert (odd.name, len(odd.right), odd.wrong[0].start, dog.spelling) == (ODD, 1, 2, "dawg")
    assert soundfile.info(odd.examples[0].path).duration == 0.4
    assert export(f"{table} --out out.eaf")[0] == 0
    assert [added(f"out.eaf/{name}") for name in files("out.eaf")] == [DAY_1, DAY_2]
    assert export(f"field --out {table}")[0] == 2


@pytest.mark.parametrize("into", ["field/day2", "field/day2/talk.eaf"])
def test_a_table_may_name_the_recordings_of_the_annotations(export, into):
    write_eaf(Path("field/day2/talk.eaf"), "talk.wav")
    Path("hits.tsv").write_text(
        "query\trecording\tstart\tend\tscore\tmark\n"
        "dog\ttalk\t2\t2.5\t0.9\tright\ndog\ttalk\t1\t1.5\t0.8\t\n"
    )
    assert export(f"hits.tsv --into {into} --out out")[0] == 0
    assert added("out/talk.eaf") == DAY_2


def test_a_tables_marks_go_to_the_file_that_it_names_and_not_to_its_copies(export):
    shutil.copy("field/day2/talk.wav", "field/day2/same.wav")
    for name in ("talk", "same"):
        write_eaf(Path(f"field/day2/{name}.eaf"), f"{name}.wav")
    Path("marks.tsv").write_text("term,file,start,end,mark\ndog,field/day2/same.wav,2,2.5,right\n")
    assert export("marks.tsv --into field --out out")[0] == 0
    assert files("out") == ["day2/same.eaf"]


def test_clips(export):
    assert export("field --out words.clips")[0] == 0
    *_, listing, first, second = files("words.clips")
    assert (listing, first, second) == ("clips.tsv", "dog/1_talk_0.80.wav", "dog/2_talk_2.00.wav")
    samples, _ = soundfile.read(f"words.clips/{second}")
    np.testing.assert_allclose(samples, -sweep(4)[32000:40000], atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nothing.sqlite --out b.eaf", "nothing.sqlite: no such file"),
        ("field/day1/talk.wav --out b.eaf", "neither a marks file nor a table"),
        ("field --out a.html", "marks are exported as"),
        ("field --into field/day1/talk.wav --out b.eaf", "--into takes an EAF"),
        ("field --into a.eaf --out a.TextGrid", "must end in .eaf"),
        ("field --into a.eaf --out b.eaf", "no confirmed hit is in a recording that it describes"),
        ("words.tsv --out b.eaf", "has no hit to export that is marked right"),
    ],
)
def test_a_mistake_is_explained(export, arguments, cause):
    write_eaf(Path("a.eaf"), "elsewhere.wav")
    Path("words.tsv").write_text("term\tfile\ndog\tfield/day1/talk.wav\n")
    status, said = export(arguments)
    assert status == 2 and cause in said
