"""Writers of small corpora in each benchmark's layout.

Each lays out again, under `root`, a folder-layout corpus `source` with splits dev and eval, such as
the demo. The speech is the source's: none of these is the benchmark whose layout it takes.
"""

import shutil
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import soundfile
import soxr

from qbe_py.audio.decode import read
from qbe_py.corpora.layouts import Folder
from qbe_py.corpora.split import SYNTHETIC

SPLITS = ("dev", "eval")


def write_text(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_noise(path, seconds=2.0, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(0).normal(0, 0.1, (round(8000 * seconds), channels))
    soundfile.write(path, noise, 8000)
    return path


def write_grid(path, seconds=2.0, **tiers):
    """A short-form TextGrid from tiers of (start, end, label), with the gaps left blank."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, seconds, "<exists>"]
    lines.append(len(tiers))
    for name, labelled in tiers.items():
        intervals, time = [], 0
        for start, end, label in [*labelled, (seconds, seconds, "")]:
            intervals += [i for i in ((time, start, ""), (start, end, label)) if i[1] > i[0]]
            time = end
        lines += ['"IntervalTier"', f'"{name}"', 0, seconds, len(intervals)]
        lines += [f'{start}\n{end}\n"{label}"' for start, end, label in intervals]
    return write_text(path, *lines)


def write_lists(stem, excerpts, terms, words):
    """STEM.ecf.xml, .tlist.xml and .rttm. Rows are (name, channel, start, end[, label])."""
    write_text(
        Path(f"{stem}.ecf.xml"),
        '<ecf source_signal_duration="0" version="1">',
        *(
            f'<excerpt audio_filename="Audio/{name}.wav" channel="{channel}" tbeg="{start:.3f}" '
            f'dur="{end - start:.3f}" language="english" source_type="cts"/>'
            for name, channel, start, end in excerpts
        ),
        "</ecf>",
    )
    write_text(
        Path(f"{stem}.tlist.xml"),
        '<termlist ecf_filename="" language="english" version="1">',
        *(f'<term termid="{n}"><termtext>{escape(t)}</termtext></term>' for n, t in terms.items()),
        "</termlist>",
    )
    write_text(
        Path(f"{stem}.rttm"),
        *(
            f"LEXEME {name} {channel} {start:.3f} {end - start:.3f} {label} lex SELF <NA>"
            for name, channel, start, end, label in words
        ),
    )


def write_mediaeval(root, source):
    """As `sws2012`: each split has its own recordings, and queries named `dev_001` and so on."""
    for split, (manifest, reference, _) in _splits(root, source).items():
        terms = {}
        for clip in manifest.recordings:
            _copy(clip, root / split / "data" / "Audio" / f"{clip.name}.wav")
        for number, query in enumerate(manifest.queries, 1):
            terms[name := f"{split}_{number:03}"] = reference.terms[query.name]
            _copy(query.examples[0], root / split / "queries" / f"{name}.wav")
        stem = root / split / "scoring" / split
        write_lists(stem, reference.excerpts.rows(), terms, reference.words.rows())


def write_sws2013(root, source):
    """One archive for both splits. Every other term has a second example, spoken faster."""
    for split, (queries, *lists) in _one_archive(root, source, "sws2013").items():
        write_lists(root / f"sws2013_{split}" / f"sws2013_{split}", *lists)
        for name, clip in list(queries.items())[::2]:
            _copy(clip, root / f"{split}_queries" / f"{name}_01.wav", speed=1.1)


def write_quesst14(root, source):
    """One archive for both splits. Files take turns in two languages, queries in three types."""
    for split, (_, excerpts, terms, words) in _one_archive(root, source, "quesst14").items():
        durations = {name: end for name, _, _, end in excerpts}
        words = sorted({(name, 1, 0, durations[name], label) for name, *_, label in words})
        names = list(terms)
        for suffix, some in {"": names, **{f"_T{i + 1}": names[i::3] for i in range(3)}}.items():
            stem = root / "scoring" / f"groundtruth_quesst14_{split}{suffix}" / f"quesst14_{split}"
            write_lists(stem, excerpts, {n: n for n in some}, [w for w in words if w[4] in some])
        for key, folder, files in (
            (split, f"{split}_queries", names),
            ("utterances", "Audio", durations),
        ):
            write_text(
                root / "scoring" / f"language_key_{key}.lst",
                *(
                    f"quesst14Database/{folder}/{name}.wav {('nnenglish', 'czech')[i % 2]}"
                    for i, name in enumerate(files)
                ),
            )


def write_timit(root, source, case=str.upper):
    """dev becomes TRAIN and eval TEST. Each speaker's first sentence is repeated as SA1."""
    splits = _splits(root, source).values()
    for part, (manifest, reference, phones) in zip(("train", "test"), splits, strict=True):
        words, phones = (t.rows_by_key("recording") for t in (reference.words, phones))
        speakers = set()
        for number, clip in enumerate(manifest.recordings):
            stems = [f"s{'xi'[number % 2]}{number}", *(() if clip.speaker in speakers else ["sa1"])]
            speakers.add(clip.speaker)
            for stem in stems:
                stem = f"{part}/dr1/{clip.speaker or 'mxyz'}0/{stem}"
                _copy(clip, root / case(f"{stem}.wav"), rate=16000, format="NIST")
                for suffix, labels in (
                    ("wrd", [row[1:] for row in words[clip.name]]),
                    ("phn", _timit_phones([row[1:] for row in phones[clip.name]])),
                ):
                    lines = (f"{round(a * 16000)} {round(b * 16000)} {x}" for a, b, x in labels)
                    write_text(root / case(f"{stem}.{suffix}"), *lines)


def _timit_phones(phones):
    """TIMIT writes silence as h# or pau, and a stop as its closure and then its release."""
    for index, (start, end, label) in enumerate(phones):
        if label == "sil":
            label = "h#" if index in (0, len(phones) - 1) else "pau"
        elif label in ("b", "d", "g", "p", "t", "k"):
            yield start, (start := (start + end) / 2), f"{label}cl"
        yield start, end, label


def _splits(root, source):
    root.mkdir(parents=True, exist_ok=True)
    if (source / SYNTHETIC).exists():
        shutil.copy(source / SYNTHETIC, root)
    return {split: Folder().read(source, split) for split in SPLITS}


def _one_archive(root, source, prefix):
    """Writes the audio. Gives each split's queries, excerpts, terms and words, by their new ids."""
    splits = _splits(root, source)
    excerpts, words, parts = [], [], {}
    for manifest, reference, _ in splits.values():
        names = {}
        for clip, (_, *span) in zip(manifest.recordings, reference.excerpts.rows(), strict=True):
            names[clip.name] = name = f"{prefix}_{len(excerpts) + 1:05}"
            excerpts.append((name, *span))
            _copy(clip, root / "Audio" / f"{name}.wav")
        words += [(names[old], *rest) for old, *rest in reference.words.rows()]
    for split, (manifest, reference, _) in splits.items():
        queries, found = {}, []
        for number, query in enumerate(manifest.queries, 1):
            queries[name := f"{prefix}_{split}_{number:03}"] = query.examples[0]
            _copy(query.examples[0], root / f"{split}_queries" / f"{name}.wav")
            found += [(*w[:4], name) for w in words if w[4] == reference.terms[query.name]]
        parts[split] = queries, excerpts, {name: name for name in queries}, sorted(found)
    return parts


def _copy(clip, path, rate=8000, format="WAV", speed=1.0):
    samples, native = read(clip)
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = soxr.resample(samples, native * speed, rate).clip(-1, 1)
    soundfile.write(path, samples, rate, "PCM_16", format=format)


def write_eaf(path, media, **tiers):
    """An EAF from the attributes of each link, and tiers of (start, end, label).

    A tier's name may be followed by its type and participant: `"w|word|Anna"`.
    """
    slots, written = [], []
    for key, intervals in tiers.items():
        name, kind, participant = [*key.split("|"), "", ""][:3]
        written += [
            f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="{kind}" PARTICIPANT="{participant}">'
        ]
        for start, end, label in intervals:
            n = len(slots)
            slots += [f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{round(1000 * start)}"/>']
            slots += [f'<TIME_SLOT TIME_SLOT_ID="t{n + 1}" TIME_VALUE="{round(1000 * end)}"/>']
            written += [
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t{n}" '
                f'TIME_SLOT_REF2="t{n + 1}"><ANNOTATION_VALUE>{escape(label)}</ANNOTATION_VALUE>'
                "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            ]
        written += ["</TIER>"]
    links = [f"<MEDIA_DESCRIPTOR {attributes}/>" for attributes in media]
    header = ["<HEADER>", *links, "</HEADER>", "<TIME_ORDER>", *slots, "</TIME_ORDER>"]
    return write_text(path, "<ANNOTATION_DOCUMENT>", *header, *written, "</ANNOTATION_DOCUMENT>")
