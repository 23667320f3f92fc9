"""A split's audio and its labels, in files apart, so that a change to one leaves the rest."""

import hashlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from qbe_py.annotations.labels import LABELS
from qbe_py.corpora.layouts import Corpus, parse_corpus
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.rules import Rules
from qbe_py.corpora.split import Split
from qbe_py.files import replacing


def write(
    corpus: dict[str, Any], root: Path, split: str, part: str, out: Path, rules: Rules
) -> None:
    """`part` is recordings, queries (with the recordings), spellings, reference or phones."""
    found = parse_corpus(corpus).read(root, split)
    found = found._replace(reference=replace(found.reference, rules=rules))
    with replacing(out) as scratch:
        scratch.write_bytes(_contents(found, part))


def fingerprint(corpus: Corpus, root: Path, split: str, part: str) -> str:
    """Changes when the part does, or the audio that it names. Fails if the data is missing."""
    found = _read(msgspec.json.encode(corpus), root, split)
    digest = hashlib.sha256(_contents(found, part))
    examples = [example for query in found.manifest.queries for example in query.examples]
    for clip in {"recordings": found.manifest.recordings, "queries": examples}.get(part, ()):
        status = Path(clip.path).stat()
        digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()


def has_queries(corpus: Corpus, root: Path, split: str) -> bool:
    return bool(_read(msgspec.json.encode(corpus), root, split).manifest.queries)


@cache
def _read(corpus: bytes, root: Path, split: str) -> Split:
    return parse_corpus(msgspec.json.decode(corpus)).read(root, split)


def _contents(split: Split, part: str) -> bytes:
    match part:
        case "recordings":
            return Manifest(split.manifest.recordings).json()
        case "queries":
            return split.manifest.json()
        case "spellings":
            return msgspec.json.encode(split.reference.terms)
        case "reference":
            return split.reference.json()
    rows = [] if split.phones is None else split.phones.select(LABELS.names()).rows()
    return msgspec.json.encode(rows)
