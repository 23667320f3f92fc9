"""`qbe score` against the rules of NIST's KWSEval."""

import pytest
from pytest import approx

from qbe_py.cli.main import main
from support.layouts import write_text

FILES = {"--reference": "t.rttm", "--ecf": "t.ecf.xml", "--terms": "t.kwlist.xml"}


def figures(folder, capsys, *options):
    given = [f"{option}={folder / name}" for option, name in FILES.items()]
    assert main(["score", str(folder / "t.kwslist.xml"), *given, *options]) == 0
    lines = capsys.readouterr().out.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def write_case(folder, term, words, hits=(), source="cts", normalize="lowercase", channels=(1,)):
    """`words` are `start label subtype speaker`, and like the hits each lasts 0.2 s."""
    lines = [f"LEXEME a 1 {word.replace(' ', ' 0.2 ', 1)} <NA>" for word in words]
    noises = [f"{kind} a 1 1.2 0.1 breath other s <NA>" for kind in ("NONLEX", "NONSPEECH")]
    write_text(folder / "t.rttm", *lines, *noises)
    excerpts = [
        f'<excerpt audio_filename="a" channel="{k}" tbeg="0" dur="4002" source_type="{source}"/>'
        for k in channels
    ]
    write_text(folder / "t.ecf.xml", "<ecf>", *excerpts, "</ecf>")
    attribute = "" if normalize is None else f'compareNormalize="{normalize}"'
    kw = f'<kw kwid="K"><kwtext>{term}</kwtext></kw>'
    write_text(folder / "t.kwlist.xml", f"<kwlist {attribute}>{kw}</kwlist>")
    kws = [
        f'<kw file="a" channel="1" tbeg="{t}" dur="0.2" score="1" decision="YES"/>' for t in hits
    ]
    lists = ['<kwslist><detected_kwlist kwid="K">', *kws, "</detected_kwlist></kwslist>"]
    write_text(folder / "t.kwslist.xml", *lists)


@pytest.mark.parametrize(
    ("words", "targets"),
    [
        (["9 ice lex s", "9.2 um fp s", "9.4 tea lex s"], 1),
        (["9 ice lex s", "9.2 t- frag s", "9.4 tea lex s"], 1),
        (["9 ice frag s", "9.4 tea lex s"], 1),
        (["9 ice lex s", "9.2 mm fp other", "9.3 so lex other", "9.4 tea lex s"], 2),
        (["9 ice lex s", "9.4 tea lex other"], 1),
        (["9 ice lex s", "9.4 tea. lex s"], 1),
    ],
)
def test_a_term_is_one_speakers_unbroken_words(tmp_path, capsys, words, targets):
    write_case(tmp_path, "ice tea", ["1 ice lex s", "1.4 tea lex s", *words])
    assert figures(tmp_path, capsys)["targets"] == targets


@pytest.mark.parametrize(("normalize", "targets"), [("", 1), ("lowercase", 2), (None, 2)])
def test_the_term_list_says_whether_letter_case_counts(tmp_path, capsys, normalize, targets):
    write_case(tmp_path, "Rose", ["1 Rose lex s", "9 rose lex s"], normalize=normalize)
    assert figures(tmp_path, capsys)["targets"] == targets


@pytest.mark.parametrize("channels", [(1,), (1, 2)])
@pytest.mark.parametrize(("source", "seconds"), [("cts", 4002), ("splitcts", 2001)])
def test_a_side_of_a_split_call_counts_half(tmp_path, capsys, source, seconds, channels):
    write_case(tmp_path, "tea", ["1 tea lex s"], (1, 70), source, channels=channels)
    assert figures(tmp_path, capsys)["atwv"] == approx(1 - 999.9 / (seconds - 1), abs=1e-6)


def test_sws2013_counts_occurrences_at_its_own_costs(tmp_path, capsys):
    write_case(tmp_path, "tea", ["1 tea lex s", "9 tea lex s"], (1, 70))
    found = figures(tmp_path, capsys, "--protocol", "sws2013")
    assert found["atwv"] == approx(0.5 - 66.657 / 4000, abs=1e-6)
    assert (found["map"], found["occurrence_map"]) == (1, 0.25) and "cnxe" in found


@pytest.mark.parametrize(
    ("case", "atwv"),
    [("splitcts", 0.444), ("fp-between", 1), ("case", 1), ("speakers", 1), ("nonlex", 1)],
)
def test_the_figures_that_kwseval_printed(shared, capsys, case, atwv):
    found = figures(shared / "cases/files" / f"nist-{case}", capsys)
    assert found["atwv"] == approx(atwv, abs=5e-4)
