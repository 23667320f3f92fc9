from pathlib import Path

import pytest

from qbe_py.annotations.elan import media_link, read_eaf
from qbe_py.errors import InputError
from support.layouts import write_text

# seconds   1         2         3         4
# sentence  |---------------a-------------|
# words     |----b----|----c----|----d----|    t2 and t3 are unaligned
# morphs              |-e--|-f--|
# gloss                    |-g--|
EAF = """<ANNOTATION_DOCUMENT><HEADER>\
<MEDIA_DESCRIPTOR MEDIA_URL="a.wav" TIME_ORIGIN="500"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3"/><TIME_SLOT TIME_SLOT_ID="t4" TIME_VALUE="3500"/></TIME_ORDER>
<TIER TIER_ID="gloss" PARENT_REF="morphs">{g}</TIER>
<TIER TIER_ID="sentence">{a}</TIER>
<TIER TIER_ID="words" PARENT_REF="sentence">{c}{b}{d}</TIER>
<TIER TIER_ID="morphs" PARENT_REF="words">{f}{e}</TIER></ANNOTATION_DOCUMENT>"""


def annotation(kind, name, attributes):
    value = f"<ANNOTATION_VALUE>{name}</ANNOTATION_VALUE>"
    return f'<ANNOTATION><{kind} ANNOTATION_ID="{name}" {attributes}>{value}</{kind}></ANNOTATION>'


def document():
    parts = {
        name: annotation(
            "ALIGNABLE_ANNOTATION", name, f'TIME_SLOT_REF1="t{i}" TIME_SLOT_REF2="t{j}"'
        )
        for name, i, j in ("a14", "b12", "c23", "d34")
    }
    for name, parent, previous in ("e", "c", ""), ("f", "c", "e"), ("g", "f", ""):
        after = f'PREVIOUS_ANNOTATION="{previous}"' if previous else ""
        parts[name] = annotation("REF_ANNOTATION", name, f'ANNOTATION_REF="{parent}" {after}')
    return EAF.format(**parts)


def test_unaligned_and_referring_annotations_divide_their_parents(tmp_path):
    eaf = read_eaf(write_text(tmp_path / "a.eaf", document()))
    assert {tier.name: tier.labelled() for tier in eaf.tiers} == {
        "sentence": [(0.5, 3.5, "a")],
        "words": [(0.5, 1.5, "b"), (1.5, 2.5, "c"), (2.5, 3.5, "d")],
        "morphs": [(1.5, 2, "e"), (2, 2.5, "f")],
        "gloss": [(2, 2.5, "g")],
    }
    assert [tier.estimated for tier in eaf.tiers] == [1, 0, 3, 2]
    assert eaf.links == [([tmp_path / "a.wav"], 0.5, True)]


@pytest.mark.parametrize(
    ("old", "new", "faulty", "message"),
    [
        (' TIME_VALUE="3500"', "", "gloss sentence words morphs", "5: 'a' on 'sentence' has no"),
        ('ANNOTATION_REF="f"', 'ANNOTATION_REF="z"', "gloss", "4: 'g' on 'gloss' refers to"),
        ('ANNOTATION_REF="c"', 'ANNOTATION_REF="g"', "gloss morphs", "'e' on 'morphs' refers"),
    ],
)
def test_a_fault_stays_on_its_tiers(tmp_path, old, new, faulty, message):
    tiers = read_eaf(write_text(tmp_path / "a.eaf", document().replace(old, new))).tiers
    assert [tier.name for tier in tiers if tier.faults] == faulty.split()
    assert all(tier.intervals for tier in tiers if not tier.faults)
    assert any(message in fault for tier in tiers for fault in tier.faults)


def test_malformed_xml(tmp_path):
    with pytest.raises(InputError, match="malformed XML"):
        read_eaf(write_text(tmp_path / "a.eaf", document().replace("</TIME_ORDER>", "")))


@pytest.mark.parametrize(
    ("url", "place"),
    [
        (r"file:///C:\field\talk.wav", "/C:/field/talk.wav"),
        ("file://server/share/talk.wav", "/server/share/talk.wav"),
        ("file://localhost/Users/ann/talk.wav", "/Users/ann/talk.wav"),
        ("file:/./talk.wav", "notes/talk.wav"),
        ("file:../a%20b/talk.wav", "notes/../a b/talk.wav"),
        (r"..\audio\talk.wav", "notes/../audio/talk.wav"),
    ],
)
def test_links_from_any_system(url, place):
    assert Path(place) in media_link(Path("notes"), url).paths
