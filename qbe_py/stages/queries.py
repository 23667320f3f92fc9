"""Jobs that encode a split's queries, and reading what they wrote."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qbe_py.audio.clip import Query
from qbe_py.corpora.manifest import Manifest
from qbe_py.encoding.dumping import dump_examples
from qbe_py.encoding.examples import Example
from qbe_py.errors import InputError
from qbe_py.matching.frames import Frames
from qbe_py.search.archive import Archive
from qbe_py.search.preparation import EncodedExample, EncodedQuery, Spelled
from qbe_py.search.system import System
from qbe_py.spelling.options import SpellingOptions
from qbe_py.stages.shards import by_tokenizer
from qbe_py.stages.tokenizers import Settings, load_pipeline
from qbe_py.store.container import creating, opened
from qbe_py.store.streams import StreamFile

log = logging.getLogger(__name__)


def dump(
    name: str,
    graph: Settings,
    queries: Path,
    trim: bool,
    out: Path,
    threads: int,
    models: Sequence[Path] = (),
) -> None:
    """Write a clip for each take of each example, named after its query."""
    listed = _listed(queries)
    log.info(f"Encoding the examples of {len(listed)} queries with {name}")
    takes = (
        (query.name, take)
        for query in listed
        for clip in query.examples
        for take in Example.read(clip).takes(trim)
    )
    dump_examples(load_pipeline(graph, models, ()), takes, name, out, threads)


def spell(
    system: System,
    graph: Settings,
    options: SpellingOptions,
    queries: Path,
    spellings: Path,
    streams: Sequence[Path],
    out: Path,
    threads: int,
    models: Sequence[Path] = (),
) -> None:
    """Write the template of each query's spelling, in a group named by the query's number."""
    from qbe_py.index.speller import Speller
    from qbe_py.parallel import single_threaded_blas

    terms = msgspec.json.decode(spellings.read_bytes())
    listed = [replace(query, spelling=terms.get(query.name, "")) for query in _listed(queries)]
    archive, pipeline = Archive.of_streams(by_tokenizer(streams)), load_pipeline(graph, models, ())
    log.info(f"Reading the spellings of {len(listed)} queries")
    with single_threaded_blas():
        speller = Speller(archive, system, pipeline, options, None, threads, None)
        if held := next((s for s in speller.sentences if archive.places_of(s.clip)), None):
            raise InputError(
                f"{held.where}: is of a recording of this split, whose labels must not reach a "
                "system. Take the transcripts from another split"
            )
        spelled = speller.spell(listed)
    with creating(out, "spelled") as file:
        for number, own in enumerate(spelled):
            for name, frames in own.template.items() if own else ():
                stream = file.create_group(f"{number}/{name}")
                stream.update({k: v for k, v in vars(frames).items() if v is not None})
            if own:
                file[str(number)].attrs.update(spelling=own.spelling, weight=own.weight)


def load_queries(
    queries: Path, examples: Sequence[Path], spelled: Path | None
) -> list[EncodedQuery]:
    """A split's queries, from the files that `dump` and `spell` wrote."""
    listed = list(enumerate(_listed(queries)))
    takes, typed = _load_takes(examples), _load_spelled(spelled) if spelled else {}
    for number, query in listed:
        if query.name not in takes and number not in typed:
            raise InputError(f"{queries}: the query {query.name} has nothing that the system uses")
    return [EncodedQuery(takes.get(query.name, ()), typed.get(k)) for k, query in listed]


def _listed(queries: Path) -> Sequence[Query]:
    if not (listed := Manifest.load(queries).queries):
        raise InputError(f"{queries}: the split has no queries")
    return listed


def _load_takes(paths: Sequence[Path]) -> dict[str, list[EncodedExample]]:
    files = {name: StreamFile(path) for name, [path] in by_tokenizer(paths).items()}
    clips = next((file.clips for file in files.values()), [])
    streams = {name: file.frames(0, file.offsets[-1]) for name, file in files.items() if clips}
    takes = defaultdict(list)
    for number, clip in enumerate(clips):
        rows = {name: slice(*file.offsets[number : number + 2]) for name, file in files.items()}
        frames = {name: streams[name][rows[name]] for name in files}
        takes[clip.name].append(EncodedExample(clip, frames))
    return takes


def _load_spelled(path: Path) -> dict[int, Spelled]:
    spelled = {}
    with opened(path, "spelled") as file:
        for number, group in file.items():
            template = {
                name: Frames(
                    stream["values"][:],
                    stream["indices"][:] if "indices" in stream else None,
                    int(stream["dimensions"][()]),
                )
                for name, stream in group.items()
            }
            spelled[int(number)] = Spelled(group.attrs["spelling"], template, group.attrs["weight"])
    return spelled
