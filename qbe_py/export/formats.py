"""Writing hits in the format that a file's name, or an option, asks for."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import distinct
from qbe_py.export import table
from qbe_py.export.destination import FORMATS, check_destination
from qbe_py.export.names import file_name
from qbe_py.export.ranks import ranked
from qbe_py.export.receipts import note_written

__all__ = ["FORMATS", "check_destination", "write_hits"]


def write_hits(
    hits: pl.DataFrame,
    out: Path,
    recordings: Mapping[str, Clip],
    queries: Sequence[Query],
    format: str | None = None,
) -> list[Path]:
    """Returns the files written. `recordings` are all that were searched, by name.

    What an output had to leave out is logged as a warning.
    """
    format = check_destination(out, format)
    if out.is_symlink():
        out = out.resolve()
    match format:
        case "tsv":
            table.write_tsv(hits, out)
        case "csv":
            table.write_csv(hits, out)
        case "jsonl":
            table.write_jsonl(hits, out)
        case "html":
            from qbe_py.export.report.page import write_report

            write_report(hits, out, recordings, queries)
        case "stdlist" | "kwslist":
            from qbe_py.export.nist import write_detections

            channels = {name: clip.channel or 1 for name, clip in recordings.items()}
            hits = hits.with_columns(
                channel=pl.col("recording").replace_strict(channels, return_dtype=pl.Int64)
            )
            write_detections(hits, out, format, [query.name for query in queries])
        case "clips":
            from qbe_py.export.clips import write_clips

            return write_clips(hits, out, recordings)
        case _:
            return _write_annotations(hits, out, recordings, format)
    note_written(out)
    return [out]


def _write_annotations(
    hits: pl.DataFrame, out: Path, recordings: Mapping[str, Clip], format: str
) -> list[Path]:
    """One file for one recording. For more, a folder with a file for each recording with hits."""
    write, hits = _annotation_writer(format), ranked(hits)
    if len(recordings) == 1 and out.suffix and not out.is_dir():
        write(hits, out, *recordings.values())
        return [out]
    groups = {name: rows for (name,), rows in hits.group_by("recording", maintain_order=True)}
    # The disk may not tell upper case from lower.
    stems = distinct(("/".join(map(file_name, name.split("/"))) for name in groups), str.casefold)
    files = [out / (stem + FORMATS[format].suffixes[0]) for stem in stems]
    for file in files:
        # Again, since a link inside `out` may lead to annotations elsewhere.
        check_destination(file, format)
    out.mkdir(parents=True, exist_ok=True)
    for file, (name, rows) in zip(files, groups.items(), strict=True):
        write(rows, file, recordings[name])
    return files


def _annotation_writer(format: str) -> Callable[[pl.DataFrame, Path, Clip], None]:
    if format == "textgrid":
        from qbe_py.export.praat import write_textgrid

        return write_textgrid
    if format == "eaf":
        from qbe_py.export.elan import write_eaf

        return write_eaf
    from qbe_py.export.audacity import write_labels

    return write_labels
