import pytest

from qbe_py.annotations import xml
from qbe_py.annotations.marks import read_rttm
from qbe_py.annotations.nist import read_ecf, read_terms
from qbe_py.errors import InputError
from support.layouts import write_text

EXCERPT = '<ecf>\n<excerpt audio_filename="x/a.b.sph" channel="2" tbeg="0.1" dur="0.2"/></ecf>'


def test_ecf(tmp_path):
    path = write_text(tmp_path / "e.xml", EXCERPT)
    assert read_ecf(path).rows() == [("a.b", 2, 0.1, 0.3, "x/a.b.sph", False)]
    with pytest.raises(InputError, match=r"e\.xml, line 2: dur 'nan'"):
        read_ecf(write_text(path, EXCERPT.replace("0.2", "nan")))


@pytest.mark.parametrize("tag", ["term", "kw"])
def test_term_lists(tmp_path, tag):
    term = f'<{tag} {tag}id="t1"><{tag}text> ice\n cream </{tag}text></{tag}>'
    path = write_text(tmp_path / "t.xml", "<list>", term, "</list>")
    assert read_terms(path) == {"t1": "ice cream"}
    with pytest.raises(InputError, match="line 4: 't1' is already"):
        read_terms(write_text(path, "<list>", term, term.replace("ice", "sour"), "</list>"))


@pytest.mark.parametrize("read", [xml.parse, lambda path: list(xml.stream(path, "term"))])
@pytest.mark.parametrize("entity", ['"word"', 'SYSTEM "word.txt"'])
def test_entities_are_refused(tmp_path, read, entity):
    write_text(tmp_path / "word.txt", "word")
    text = f"<!DOCTYPE l [<!ENTITY e {entity}>]><l><term>&e;</term></l>"
    with pytest.raises(InputError, match="never expanded"):
        read(write_text(tmp_path / "t.xml", text))


def test_the_real_quesst_ground_truth(shared):
    folder = shared / "oracles" / "quesst2015-dev"
    excerpts = read_ecf(folder / "quesst2015.ecf.xml")
    terms = read_terms(folder / "quesst2015_dev.tlist.xml")
    words = read_rttm(folder / "quesst2015_dev.rttm")
    assert (len(excerpts), len(terms)) == (11662, 445)
    assert set(words["recording"]) == set(excerpts["recording"])
    assert set(words["label"]) <= {*terms, "NO_KEYWORD"}
