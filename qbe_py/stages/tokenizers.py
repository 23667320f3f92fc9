"""Jobs that train tokenizers and dump their streams.

`graph` holds the settings of a tokenizer and of all that it stands on. Models and streams say by
their place which tokenizer they belong to: `NAME.h5` and `NAME/SHARD.h5`.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.corpora.manifest import Manifest
from qbe_py.encoding import dumping, training
from qbe_py.encoding.pipeline import ClipError, Pipeline
from qbe_py.encoding.windows import duration_of
from qbe_py.errors import InputError
from qbe_py.faults import reporting
from qbe_py.stages.shards import by_tokenizer
from qbe_py.store.models import load_model, save_model
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.excerpt import Phone
from qbe_py.tokenizers.graph import parse_own_graph

Settings = dict[str, dict[str, Any]]
log = logging.getLogger(__name__)


def train(
    name: str,
    graph: Settings,
    recordings: Path,
    out: Path,
    threads: int,
    models: Sequence[Path] = (),
    streams: Sequence[Path] = (),
    phones: Path | None = None,
    part: int | None = None,
    parts: Sequence[Path] = (),
    skip_faults: bool = False,
) -> None:
    """Train the tokenizer or its numbered `part`, join its `parts`, or adopt a given model."""
    pipeline = load_pipeline(graph, models, streams)
    tokenizer = pipeline.graph[name]
    if tokenizer.trained:
        model = load_model(Path(tokenizer.trained), tokenizer)
    elif parts:
        model = {
            f"{label}/{key}": array
            for label, path in zip(tokenizer.parts(), parts, strict=True)
            for key, array in load_model(path).items()
        }
    else:
        durations = _encoded(_durations(recordings, skip_faults), streams)
        label = "" if part is None else tokenizer.parts()[part]
        log.info(
            f"Training {name} {label} from {sum(durations.values()) / 60:.1f} minutes of speech"
        )
        labels = _phones(phones, list(durations), name) if phones else None
        while True:
            try:
                model = training.train(pipeline, name, durations, threads, label, labels)
                break
            except ClipError as error:
                if not skip_faults or len(durations) == 1:
                    raise
                _skip(error)
                del durations[error.clip]
    save_model(out, tokenizer, model)


def dump(
    name: str,
    graph: Settings,
    recordings: Path,
    shard: int,
    shards: int,
    out: Path,
    threads: int,
    models: Sequence[Path] = (),
    streams: Sequence[Path] = (),
    skip_faults: bool = False,
) -> None:
    """Shards are runs of neighbouring recordings, about equal in duration."""
    durations = _durations(recordings, skip_faults)
    seconds = np.array(list(durations.values()))
    owner = ((np.cumsum(seconds) - seconds / 2) / seconds.sum() * shards).astype(int)
    own = {clip: durations[clip] for clip, k in zip(durations, owner, strict=True) if k == shard}
    own = _encoded(own, streams)
    log.info(f"Encoding {len(own)} recordings, {sum(own.values()) / 60:.1f} minutes, with {name}")
    pipeline = load_pipeline(graph, models, streams)
    for fault in dumping.dump(pipeline, own, {name: out}, threads, skip_faults).values():
        _skip(fault)


def load_pipeline(graph: Settings, models: Sequence[Path], streams: Sequence[Path]) -> Pipeline:
    loaded = {path.stem: load_model(path) for path in models}
    return Pipeline(parse_own_graph(graph), loaded, by_tokenizer(streams))


def _durations(recordings: Path, skip_faults: bool) -> dict[Clip, float]:
    durations = {}
    for clip in Manifest.load(recordings).recordings:
        with reporting(_skip if skip_faults else None):
            durations[clip] = duration_of(clip)
    if not durations:
        raise InputError(f"{recordings}: none of its recordings can be read")
    return durations


def _encoded(durations: dict[Clip, float], streams: Sequence[Path]) -> dict[Clip, float]:
    """Less the recordings that an earlier job skipped, which one of the input streams lacks."""
    for shards in by_tokenizer(streams).values():
        stored = {clip for shard in shards for clip in StreamFile(shard).clips}
        durations = {clip: seconds for clip, seconds in durations.items() if clip in stored}
    return durations


def _skip(fault: object) -> None:
    log.warning(f"left out: {fault}")


def _phones(path: Path, clips: Sequence[Clip], name: str) -> dict[Clip, list[Phone]]:
    phones = defaultdict(list)
    for recording, channel, *phone in msgspec.json.decode(path.read_bytes()):
        phones[recording, channel].append(Phone(*phone))
    if not phones:
        raise InputError(
            f"{path}: tokenizer {name} learns from phone labels, and this split has none. Add "
            "phones.ctm, or train it on another corpus, as with `train_on: librispeech/train`"
        )
    return {clip: phones[clip.name, clip.channel or 1] for clip in clips}
