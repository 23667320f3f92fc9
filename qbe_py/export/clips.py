"""Hits as short WAV files, a folder for each query."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl
import soundfile
from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.audio.discover import CLIPS_MARK, distinct
from qbe_py.errors import InputError
from qbe_py.export.names import file_name
from qbe_py.export.ranks import best
from qbe_py.export.table import write_tsv
from qbe_py.files import replacing

MOST_CLIPS = 10_000
LEAST_A_QUERY = 10
_SHORTEST = 0.01
"""Seconds. Players refuse a file of no samples."""

log = logging.getLogger(__name__)


def write_clips(hits: pl.DataFrame, out: Path, recordings: Mapping[str, Clip]) -> list[Path]:
    """The clips, and last `clips.tsv`, which says where each is from."""
    hits = best(hits, MOST_CLIPS, LEAST_A_QUERY)
    queries = hits["query"].unique(maintain_order=True)
    folders = dict(zip(queries, distinct(map(_portable, queries), str.casefold), strict=True))
    digits = len(str(max(hits["rank"], default=0)))
    out.mkdir(parents=True, exist_ok=True)
    (out / CLIPS_MARK).touch()
    files: list[str | None] = []
    faults = []
    for query, rank, name, start, end in hits["query", "rank", "recording", "start", "end"].rows():
        span = replace(recordings[name], start=max(0, min(start, end - _SHORTEST)))
        try:
            samples, rate = read(replace(span, end=max(end, _SHORTEST)))
        except InputError as error:
            faults.append(error)
            files.append(None)
            continue
        file = f"{folders[query]}/{rank:0{digits}}_{_portable(name)}_{start:.2f}.wav"
        with replacing(out / file) as scratch:
            # 32-bit float recorders go past full scale.
            soundfile.write(scratch, samples / max(1, abs(samples).max()), rate, format="WAV")
        files.append(file)
    if faults:
        log.warning(f"{len(faults):,} of {len(hits):,} clips could not be cut. {faults[0]}")
    write_tsv(hits.with_columns(clip=pl.Series(files, dtype=pl.String)), out / "clips.tsv")
    return [out / file for file in (*files, "clips.tsv") if file]


def _portable(name: str) -> str:
    """Clips get passed round, and Windows forbids more than Linux does."""
    return re.sub(r'[:*?"<>|]|[. ]$', "_", file_name(name))
