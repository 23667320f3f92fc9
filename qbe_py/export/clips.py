"""Hits as short WAV files, a folder for each query."""

import io
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
import soundfile
from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import read
from qbe_py.audio.discover import CLIPS_MARK, distinct
from qbe_py.errors import InputError
from qbe_py.export.marks_table import marks_table, write_table
from qbe_py.export.names import portable_name
from qbe_py.export.ranks import best
from qbe_py.export.table import write_tsv
from qbe_py.faults import OnFault, report
from qbe_py.parallel import available_cores, ordered_map

MOST_CLIPS = 10_000
LEAST_A_QUERY = 10
LISTING = "clips.tsv"
_SHORTEST = 0.01
"""Seconds. Players refuse a file of no samples."""

log = logging.getLogger(__name__)


def write_clips(hits: pl.DataFrame, out: Path, recordings: Mapping[str, Clip]) -> list[Path]:
    """Writes a search's hits, and last `clips.tsv`, which says where each is from."""
    hits = best(hits, MOST_CLIPS, LEAST_A_QUERY)
    clips: dict[str, list[Clip]] = {}
    for query, name, start, end in hits["query", "recording", "start", "end"].rows():
        clips.setdefault(query, []).append(replace(recordings[name], start=start, end=end))
    faults: list[InputError] = []
    files = _cut_all(clips, out, faults.append)
    if faults:
        log.warning(f"{len(faults):,} of {len(files):,} clips could not be cut. {faults[0]}")
    write_tsv(hits.with_columns(files), out / LISTING)
    return [out / file for file in (*files, LISTING) if file]


def write_confirmed_clips(queries: Sequence[Query], out: Path, on_fault: OnFault) -> list[Path]:
    """Writes every hit that is marked right, and last `clips.tsv`."""
    files = _cut_all({query.name: query.right for query in queries if query.right}, out, on_fault)
    confirmed = marks_table(Query(query.name, (), right=query.right) for query in queries)
    write_table(confirmed.drop("mark", "spelling").with_columns(files), out / LISTING)
    return [out / file for file in (*files, LISTING) if file]


def _cut_all(clips: Mapping[str, Sequence[Clip]], out: Path, on_fault: OnFault) -> pl.Series:
    """Cuts each term's clips. Returns their paths from `out`, or null where one failed."""
    out.mkdir(parents=True, exist_ok=True)
    (out / CLIPS_MARK).touch()
    folders = distinct(map(portable_name, clips), str.casefold)
    digits = len(str(max(map(len, clips.values()), default=0)))
    wanted = {
        f"{folder}/{number:0{digits}}_{portable_name(clip.name)}_{clip.start:.2f}.wav": clip
        for folder, own in zip(folders, clips.values(), strict=True)
        for number, clip in enumerate(own, 1)
    }
    files: list[str | None] = []
    sounds = ordered_map(_wav, wanted.values(), available_cores())
    for file, sound in zip(wanted, sounds, strict=True):
        if isinstance(sound, InputError):
            report(sound, on_fault)
            files.append(None)
        else:
            # Syncing each file would take most of the time. The listing comes last, and is synced.
            (out / file).parent.mkdir(exist_ok=True)
            (out / file).write_bytes(sound)
            files.append(file)
    return pl.Series("clip", files, pl.String)


def _wav(clip: Clip) -> bytes | InputError:
    """The clip as a WAV file, or the reason why it cannot be cut."""
    if clip.end is not None:
        start = max(0, min(clip.start, clip.end - _SHORTEST))
        clip = replace(clip, start=start, end=max(clip.end, _SHORTEST))
    try:
        samples, rate = read(clip)
    except InputError as error:
        return error
    file = io.BytesIO()
    # 32-bit float recorders go past full scale.
    soundfile.write(file, samples / max(1, abs(samples).max()), rate, format="WAV")
    return file.getvalue()
