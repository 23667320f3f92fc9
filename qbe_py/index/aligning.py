"""Aligning transcripts with no index: `qbe.align`, which `qbe align` calls."""

import logging
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from qbe_py.alignment.aligner import Aligner
from qbe_py.alignment.lexicon import Lexicon
from qbe_py.alignment.passages import Passage, passages_of
from qbe_py.alignment.transcripts import Paths, Sentence, read_transcripts
from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.discover import find_recordings
from qbe_py.config import Config
from qbe_py.encoding.pipeline import ClipError, Pipeline
from qbe_py.encoding.training import train
from qbe_py.encoding.windows import duration_of, windows
from qbe_py.errors import InputError
from qbe_py.export.word_times import Word, WordTimes
from qbe_py.faults import OnFault
from qbe_py.index.recipe import DEFAULT_SYSTEM
from qbe_py.parallel import available_cores, single_threaded_blas
from qbe_py.spelling.embedding import Embedding
from qbe_py.spelling.pronunciation import Pronouncer
from qbe_py.spelling.speakers import Speakers, calibrate
from qbe_py.tokenizers.adapt import Adapt
from qbe_py.tokenizers.base import Tokenizer
from qbe_py.tokenizers.graph import ancestry

log = logging.getLogger(__name__)

_ADAPTING_MINUTES, _ADAPTING_CUTS = 4.0, 100

File = str | PathLike[str]


def align(
    transcripts: Paths,
    language: str,
    *,
    tier: str | None = None,
    respellings: Mapping[str, str] | File | None = None,
    audio: File | None = None,
    system: str | None = None,
    config: File | None = None,
    channel: int | None = None,
    threads: int | None = None,
    on_fault: OnFault = None,
) -> WordTimes:
    """The time of each word of transcribed sentences, whose recordings may be under `audio`.

    A sentence that does not match its audio is left out, with a warning. One that cannot be read
    raises InputError, unless `on_fault` is there to be told of it.
    """
    pronouncer = Pronouncer(language, respellings)
    sentences = read_sentences(transcripts, tier, audio, channel, on_fault)
    return align_sentences(sentences, pronouncer, system, config, threads, on_fault)


def read_sentences(
    transcripts: Paths, tier: str | None, audio: File | None, channel: int | None, on_fault: OnFault
) -> list[Sentence]:
    recordings = find_recordings(Path(audio), channel) if audio else []
    by_name = {clip.name: clip for clip in recordings}
    return read_transcripts(transcripts, tier, by_name, on_fault, channel)


def align_sentences(
    sentences: Sequence[Sentence],
    pronouncer: Pronouncer,
    system: str | None,
    config: File | None,
    threads: int | None,
    on_fault: OnFault,
) -> WordTimes:
    passages, threads = passages_of(sentences), threads or available_cores()
    durations = {passage.clip: duration_of(passage.clip) for passage in passages}
    with single_threaded_blas():
        embedding = _adapted(durations, system or DEFAULT_SYSTEM, config, threads)

        def listen(clip: Clip) -> Floats:
            return embedding.vectors(embedding.listen(windows(clip, durations[clip])))

        speakers = Speakers(embedding, calibrate(embedding, threads), threads)
        aligner = Aligner(Lexicon(speakers, pronouncer), listen)
        lesson, times = aligner.learn(passages, on_fault)
        rest = [number for number in range(len(passages)) if number not in times]
        times |= zip(
            rest, aligner.align([passages[k] for k in rest], lesson, on_fault), strict=True
        )
    words, left_out = list[Word](), list[str]()
    for number, passage in enumerate(passages):
        left_out += aligner.left_out(passage, times[number])
        words += _words(passage, times[number])
    for message in left_out:
        log.warning(f"Left out: {message}")
    if not words:
        raise InputError("no sentence could be aligned. Check the tier, the audio and --language")
    return WordTimes(words, left_out)


def _adapted(
    durations: Mapping[Clip, float], system: str, config: File | None, threads: int
) -> Embedding:
    """The system's cosine streams, trained on the sentences themselves."""
    settings = Config.load(*([Path(config)] if config else []))
    graph = settings.graph()
    streams = [name for name in settings.system(system).streams if graph[name].distance == "cosine"]
    if not streams:
        raise InputError(f"the system {system} cannot align, since none of its streams is cosine")
    quick = {name: _quicker(tokenizer) for name, tokenizer in ancestry(graph, streams).items()}
    pipeline, readable = Pipeline(quick, {}), dict(durations)
    for name, tokenizer in pipeline.graph.items():
        while tokenizer.learns and name not in pipeline.models:
            try:
                pipeline.models[name] = train(pipeline, name, readable, threads)
            except ClipError as error:
                # It is reported when its turn comes to be aligned.
                if readable.pop(error.clip, None) is None or not readable:
                    raise
    return Embedding(pipeline, streams)


def _quicker(tokenizer: Tokenizer) -> Tokenizer:
    """Aligning needs less adaptation than searching does, since it learns from the words too."""
    if not isinstance(tokenizer, Adapt):
        return tokenizer
    minutes = min(tokenizer.train_minutes, _ADAPTING_MINUTES)
    return replace(tokenizer, cuts=min(tokenizer.cuts, _ADAPTING_CUTS), train_minutes=minutes)


def _words(passage: Passage, times: Floats) -> list[Word]:
    clip = passage.clip
    return [
        Word(word, clip.path, start, end, confidence, clip.speaker, clip.channel)
        for word, (start, end, confidence) in zip(
            passage.words, times.round(3).tolist(), strict=False
        )
        if not np.isnan(start)
    ]
