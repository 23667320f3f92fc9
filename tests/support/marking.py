"""Marks files that tests fill in, and the annotation files that hits are exported into."""

import hashlib
import subprocess

from lxml import etree

from qbe_py.annotations.labels import read_annotations
from qbe_py.marks.records import Place, Recording

_EAF = """<?xml version="1.0" encoding="UTF-8"?>
<!-- Checked with the speaker -->
<ANNOTATION_DOCUMENT AUTHOR="" DATE="2019-03-01T10:00:00+01:00" FORMAT="3.0" VERSION="3.0">
    <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">
        <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/field/{media}" MIME_TYPE="audio/x-wav"\
 RELATIVE_MEDIA_URL="./{media}" TIME_ORIGIN="{origin}"/>
        <PROPERTY NAME="lastUsedAnnotationId">7</PROPERTY>
    </HEADER>
    <TIME_ORDER>
        <TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="{start}"/>
        <TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="{end}"/>
    </TIME_ORDER>
    <TIER LINGUISTIC_TYPE_REF="utterance" PARTICIPANT="A" TIER_ID="{tier}">
        <ANNOTATION>
            <ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="ts1" TIME_SLOT_REF2="ts2">
                <ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>
            </ALIGNABLE_ANNOTATION>
        </ANNOTATION>
    </TIER>
    <TIER LINGUISTIC_TYPE_REF="hit" PARENT_REF="{tier}" TIER_ID="gloss">
        <ANNOTATION>
            <REF_ANNOTATION ANNOTATION_ID="a2" ANNOTATION_REF="a1">
                <ANNOTATION_VALUE>bread &amp; meat</ANNOTATION_VALUE>
            </REF_ANNOTATION>
        </ANNOTATION>
    </TIER>
    <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="utterance" TIME_ALIGNABLE="true"/>
    <LINGUISTIC_TYPE CONSTRAINTS="Symbolic_Association" LINGUISTIC_TYPE_ID="hit"\
 TIME_ALIGNABLE="false"/>
    <CONSTRAINT DESCRIPTION="1-1 association" STEREOTYPE="Symbolic_Association"/>
</ANNOTATION_DOCUMENT>
"""
_SCHEMA_ORDER = ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "CONSTRAINT"]
_LIST_INTERVALS = """
Read from file: "{name}"
tiers = Get number of tiers
for tier to tiers
    name$ = Get tier name: tier
    intervals = Is interval tier: tier
    if intervals
        count = Get number of intervals: tier
        for i to count
            label$ = Get label of interval: tier, i
            begins = Get start time of interval: tier, i
            ends = Get end time of interval: tier, i
            if label$ <> ""
                appendInfoLine: name$, tab$, begins, tab$, ends, tab$, label$
            endif
        endfor
    endif
endfor
"""


def place(marks, path, start, end, channel=None):
    """A stretch of the file, which the marks file is told of."""
    digest, status = hashlib.sha256(path.read_bytes()).hexdigest(), path.stat()
    marks.hits.remember(Recording(digest, path.stem, str(path), status.st_size, status.st_mtime_ns))
    return Place(digest, start, end, channel)


def write_eaf(path, media, text="ŋɔ́ nyama", start=0.2, end=1.9, origin=0, tier="speech"):
    """A file as ELAN saves it on another machine: one sentence, with a dependent tier."""
    times = {"start": round(start * 1000), "end": round(end * 1000), "origin": round(origin * 1000)}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_EAF.format(media=media, text=text, tier=tier, **times), "utf-8")
    return path


def tiers(path):
    """{tier: [(start, end, label)]} of an EAF or a TextGrid."""
    return {tier.name: list(map(tuple, tier.labelled())) for tier in read_annotations(path).tiers}


def check_extends(copy, original):
    """That an EAF keeps to the schema's order and keys, and has every line of the original."""
    root = etree.parse(copy).getroot()
    tags = [child.tag for child in root]
    assert tags == sorted(tags, key=_SCHEMA_ORDER.index)
    for key, references in {
        "TIME_SLOT_ID": "//@TIME_SLOT_REF1 | //@TIME_SLOT_REF2",
        "ANNOTATION_ID": "//@ANNOTATION_REF",
        "TIER_ID": "//@PARENT_REF",
        "LINGUISTIC_TYPE_ID": "//@LINGUISTIC_TYPE_REF",
    }.items():
        keys = root.xpath(f"//@{key}")
        assert len(keys) == len(set(keys)) and set(root.xpath(references)) <= set(keys)
    times = [int(time) for time in root.xpath("//@TIME_VALUE")]
    assert times == sorted(times)
    last = max(int(name[1:]) for name in root.xpath("//@ANNOTATION_ID"))
    assert root.findtext("HEADER/PROPERTY") == str(last)
    rest = copy.read_text("utf-8")
    for line in original.read_text("utf-8").splitlines():
        if "lastUsedAnnotationId" not in line:
            _, found, rest = rest.partition(line)
            assert found, line


def as_praat_reads(path):
    """The (tier, start, end, label) of each labelled interval of a TextGrid."""
    script = path.with_name("list.praat")
    script.write_text(_LIST_INTERVALS.format(name=path.name))
    command = ["praat", "--no-pref-files", "--utf8", "--run", script]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    rows = [line.split("\t") for line in printed.splitlines()]
    return [(tier, float(start), float(end), label) for tier, start, end, label in rows]
