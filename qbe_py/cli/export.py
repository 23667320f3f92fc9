"""`qbe export`"""

import argparse
import logging
from contextlib import closing
from pathlib import Path

from qbe_py.annotations.labels import TIERED
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import discover, find_recordings
from qbe_py.corpora.annotated import recordings_of
from qbe_py.corpora.names import Names
from qbe_py.corpora.queries import TABLES, parse_queries
from qbe_py.errors import InputError
from qbe_py.export.clips import write_confirmed_clips
from qbe_py.export.confirmed import Confirmed
from qbe_py.export.destination import check_destination
from qbe_py.export.marks_table import examples_folder, write_marks_table
from qbe_py.export.merging import TIER, Merger
from qbe_py.faults import FaultLog, OnFault, report
from qbe_py.marks.database import is_database
from qbe_py.marks.file import MarksFile, default_path
from qbe_py.marks.records import Recording
from qbe_py.marks.whereabouts import Whereabouts

_TABLES = ("tsv", "csv")
_ANNOTATIONS = ("eaf", "textgrid")
_FORMATS = (*_ANNOTATIONS, *_TABLES, "clips")

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "marks",
        metavar="MARKS",
        type=Path,
        help="a marks file, the folder that `qbe serve` keeps it for, or a marks table",
    )
    add("--out", metavar="PATH", type=Path, required=True, help="a new file or folder")
    add(
        "--into",
        metavar="FILE_OR_FOLDER",
        type=Path,
        help="your EAF or TextGrid files, whose copies get the confirmed hits as a new tier",
    )
    add("--format", type=str.lower, choices=_FORMATS, help="by default, as --into or --out ends")
    add("--tier", metavar="NAME", default=TIER, help=f"the new tier's name (default: {TIER})")
    add("--archive", metavar="FOLDER", type=Path, help="where the recordings are, if they moved")


def run(args: argparse.Namespace) -> int:
    skip = FaultLog("Not exported: ")
    format, path = _format(args), _marks_path(args.marks)
    archive = {clip.name: clip for clip in _recordings(args, path)}
    if is_database(path):
        queries = _read_marks_file(path, args, format in _TABLES, skip)
    else:
        queries = parse_queries([str(path)], archive=archive, on_fault=skip)

    if format in _TABLES:
        write_marks_table(queries, args.out, format)
        files = [args.out]
    elif not any(query.right for query in queries):
        raise InputError(f"{path}: has no hit to export that is marked right")
    elif format == "clips":
        files = write_confirmed_clips(queries, args.out, skip)[:-1]
    else:
        confirmed = Confirmed(queries, archive, skip, by_contents=is_database(path))
        files = _merge(Merger(confirmed, args.tier, skip), args, format)
    if not files:
        raise InputError(f"{path}: none of its confirmed hits could be exported")
    log.info(f"Wrote {len(files):,} files in {args.out}" if files[1:] else f"Wrote {files[0]}")
    return int(bool(skip.count))


def _format(args: argparse.Namespace) -> str | None:
    """Checks the destination. None means the formats of the files of --into."""
    if not args.into:
        format = check_destination(args.out, args.format)
        if format not in _FORMATS:
            raise InputError(f"{args.out}: marks are exported as {', '.join(_FORMATS)}")
        return format
    if not args.into.exists():
        raise InputError(f"{args.into}: no such file or folder")
    if not args.into.is_dir() and args.into.suffix.lower() not in TIERED:
        raise InputError(f"{args.into}: --into takes an EAF, a TextGrid, or a folder of them")
    if args.format not in (None, *_ANNOTATIONS):
        raise InputError(f"--into gives annotation files, and not {args.format}")
    return args.format


def _marks_path(given: Path) -> Path:
    path = default_path(given) if given.is_dir() else given
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if not is_database(path) and path.suffix.lower() not in TABLES:
        raise InputError(f"{path}: is neither a marks file nor a table (.tsv or .csv)")
    return path


def _recordings(args: argparse.Namespace, marks: Path) -> list[Clip]:
    """Those of --archive. Without it, a table may name the recordings that go with --into."""
    if args.archive:
        return find_recordings(args.archive)
    if not args.into or is_database(marks):
        return []
    if args.into.is_dir():
        return discover(args.into).clips
    return [placed.clip for placed in recordings_of(args.into, Names([]))]


def _read_marks_file(
    path: Path, args: argparse.Namespace, as_table: bool, on_fault: OnFault
) -> list[Query]:
    """Everything for a table, and otherwise only the confirmed hits."""
    into = args.into and (args.into if args.into.is_dir() else args.into.parent)
    folders = [args.archive] if args.archive else [path.parent, into or path.parent]
    whereabouts = Whereabouts(folders)

    def locate(recording: Recording) -> Clip | None:
        if found := whereabouts.find(recording):
            return found
        cause = f"{recording.path}: has changed or moved since it was marked"
        if as_table:
            log.warning(f"{cause}. Its rows keep that path")
            return Clip(recording.name, recording.path)
        report(InputError(f"{cause}. Give --archive the folder that has it now"), on_fault)
        return None

    with closing(MarksFile(path)) as marks:
        if as_table:
            return marks.queries(locate, examples_folder(args.out))
        return marks.confirmed(locate)


def _merge(merger: Merger, args: argparse.Namespace, format: str | None) -> list[Path]:
    if not args.into:
        return merger.as_new_files(args.out, format or "eaf")
    if args.into.is_dir():
        return merger.into_folder(args.into, args.out, format)
    return merger.into_file(args.into, args.out)
