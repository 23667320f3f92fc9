import pytest

from qbe_py.annotations.elan import read_eaf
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
    tiers = read_eaf(write_text(tmp_path / "a.eaf", document()))
    assert {name: sorted(tier) for name, tier in tiers.items()} == {
        "sentence": [(1, 4, "a")],
        "words": [(1, 2, "b"), (2, 3, "c"), (3, 4, "d")],
        "morphs": [(2, 2.5, "e"), (2.5, 3, "f")],
        "gloss": [(2.5, 3, "g")],
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (' TIME_VALUE="3500"', "", "line 5: the annotation has no time"),
        ('"3500"', '"100"', "line 5: the annotation ends before"),
        ('ANNOTATION_REF="f"', 'ANNOTATION_REF="z"', "line 4: refers to 'z'"),
        ('PARENT_REF="words"', 'PARENT_REF="gloss"', "line 4: .* circular"),
        ("</TIME_ORDER>", "", "malformed XML"),
    ],
)
def test_faults(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_eaf(write_text(tmp_path / "a.eaf", document().replace(old, new)))
