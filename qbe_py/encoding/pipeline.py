"""Runs a graph of tokenizers on windows of audio, computing each stream once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import RLock
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.encoding.silence import silent_frames
from qbe_py.encoding.windows import Window
from qbe_py.errors import InputError
from qbe_py.store.frames import Frames
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.base import Encoder, Model
from qbe_py.tokenizers.excerpt import Excerpt, at_rate, frame_count, to_length
from qbe_py.tokenizers.graph import Graph, frame_rate

_MEMO_BYTES = 1 << 30


class ClipError(InputError):
    """A recording cannot be decoded. Others may still be."""

    def __init__(self, clip: Clip, message: str) -> None:
        super().__init__(message)
        self.clip = clip


class Encoded(NamedTuple):
    frames: Frames
    silent: Bools


class Pipeline:
    def __init__(
        self,
        graph: Graph,
        models: Mapping[str, Model],
        stored: Mapping[str, Sequence[Path]] | None = None,
    ) -> None:
        """Streams in `stored` are read from those files rather than computed."""
        self.graph = graph
        self.models = dict(models)
        self.rates = {name: frame_rate(graph, name) for name in graph}
        self._stored = {name: _places(paths) for name, paths in (stored or {}).items()}
        self._encoders: dict[str, Encoder] = {}
        self._lock = RLock()
        # What training computed, for the pass over the whole archive that follows it.
        self._memo: dict[tuple[Window, str], Frames] = {}
        self._memo_bytes = 0

    def encode(
        self,
        window: Window,
        names: Sequence[str],
        is_query: bool = False,
        audio: Callable[[], tuple[Floats, int]] | None = None,
    ) -> dict[str, Encoded]:
        """The frames that the window keeps, as they are stored. `audio` stands in for its file."""
        audio = cache(audio or (lambda: _audio(window)))
        frames_of = self._streams(self._excerpt(window, audio, is_query), window)
        encoded = {}
        for name in names:
            frames, kept = frames_of(name), window.kept(self.rates[name])
            silent = self._silent(window, audio, self.rates[name], len(frames))
            encoded[name] = Encoded(frames[kept], silent[kept])
        return encoded

    def training_excerpt(self, window: Window) -> Excerpt:
        bare = self._excerpt(window, lambda: _audio(window), is_query=False)

        def stream(name: str) -> Floats:
            frames = self._streams(bare, window)(name)
            if name not in self._stored and self._memo_bytes < _MEMO_BYTES:
                self._memo[window, name] = frames
                self._memo_bytes += frames.values.nbytes
            return frames.dense()

        def variant(samples: Floats, rate: int) -> Excerpt:
            excerpt = replace(
                bare, duration=len(samples) / rate, audio=lambda: (samples, rate), is_query=True
            )
            frames_of = self._streams(excerpt, None)
            return replace(excerpt, stream=lambda name: frames_of(name).dense())

        return replace(bare, stream=stream, variant=variant)

    def _excerpt(
        self, window: Window, audio: Callable[[], tuple[Floats, int]], is_query: bool
    ) -> Excerpt:
        streams: dict[str, Floats] = {}
        start = window.clip.start + window.start
        return Excerpt(window.clip, start, window.duration, audio, streams.__getitem__, is_query)

    def _streams(self, bare: Excerpt, window: Window | None) -> Callable[[str], Frames]:
        return _Streams(self, bare, window).frames

    def _known(self, window: Window, name: str) -> Frames | None:
        if name not in self._stored:
            return self._memo.get((window, name))
        file, first = self._stored[name][window.clip]
        heard = window.heard(file.rate)
        return file.frames(first + heard.start, first + heard.stop)

    def _encoder(self, name: str) -> Encoder:
        with self._lock:
            if name not in self._encoders:
                self._encoders[name] = self.graph[name].encoder(self.models.get(name, {}))
            return self._encoders[name]

    def _silent(
        self, window: Window, audio: Callable[[], tuple[Floats, int]], rate: float, count: int
    ) -> Bools:
        """Taken from a stored stream where there is one, which saves decoding the audio."""
        for places in self._stored.values():
            file, first = places[window.clip]
            heard = window.heard(file.rate)
            silent = file.silent(first + heard.start, first + heard.stop)
            return silent[at_rate(np.arange(count), rate, file.rate, len(silent))]
        return silent_frames(*audio(), count)


class _Streams:
    """One excerpt's streams. It holds no cycle, so they are freed as soon as it is."""

    def __init__(self, pipeline: Pipeline, bare: Excerpt, window: Window | None) -> None:
        self._pipeline, self._bare, self._window = pipeline, bare, window
        self._done: dict[str, Frames] = {}

    def frames(self, name: str) -> Frames:
        if name not in self._done:
            known = self._pipeline._known(self._window, name) if self._window else None
            self._done[name] = self._computed(name) if known is None else known
        return self._done[name]

    def _computed(self, name: str) -> Frames:
        excerpt = replace(self._bare, stream=lambda below: self.frames(below).dense())
        tokenizer, rate = self._pipeline.graph[name], self._pipeline.rates[name]
        heard = self._window.heard(rate) if self._window else None
        count = heard.stop - heard.start if heard else frame_count(excerpt.duration, rate)
        dense = to_length(self._pipeline._encoder(name)(excerpt), count)
        if not np.isfinite(dense).all():
            raise InputError(
                f"{excerpt.clip.path}: tokenizer {name} gave values that are not finite"
            )
        # Packed at once, so that a tokenizer sees its inputs alike whether or not they were stored.
        return Frames.pack(dense, tokenizer.storage, tokenizer.keep)


def _audio(window: Window) -> tuple[Floats, int]:
    try:
        return read(window.span())
    except InputError as error:
        raise ClipError(window.clip, str(error)) from None


def _places(paths: Sequence[Path]) -> dict[Clip, tuple[StreamFile, int]]:
    return {
        clip: (file, int(first))
        for file in map(StreamFile, paths)
        for clip, first in zip(file.clips, file.offsets, strict=False)
    }
