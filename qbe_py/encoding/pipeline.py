"""Runs a graph of tokenizers on windows of audio, computing each stream once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import RLock
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.encoding.silence import silent_frames, silent_hops
from qbe_py.encoding.windows import Window
from qbe_py.errors import InputError
from qbe_py.matching.frames import Frames
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.base import Encoder, Model
from qbe_py.tokenizers.excerpt import Excerpt, at_rate, to_length
from qbe_py.tokenizers.graph import Graph, frame_rate

_MEMO_BYTES = 1 << 30
_RECENT_WINDOWS = 16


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
        self._silences: dict[Window, Bools] = {}
        self._recent_audio = lru_cache(_RECENT_WINDOWS)(_audio)

    def load(self, names: Iterable[str]) -> None:
        """Get ready to compute these streams, which may download a model.

        Done before threads start, this can be interrupted, and fails only once.
        """
        for name in names:
            if name not in self._stored:
                self.load(self.graph[name].inputs())
                self._encoder(name)

    def encode(
        self,
        window: Window,
        names: Sequence[str],
        is_query: bool = False,
        audio: Callable[[], tuple[Floats, int]] | None = None,
    ) -> dict[str, Encoded]:
        """The frames that the window keeps, as they are stored. `audio` stands in for its file."""
        bare = _excerpt(window, cache(audio or partial(_audio, window)), is_query)
        if not audio and window in self._silences:
            bare = replace(bare, silent=partial(silent_frames, self._silences[window]))
        done: dict[str, Frames] = {}
        encoded = {}
        for name in names:
            frames, rate = self._frames(name, bare, window, done), self.rates[name]
            silent, kept = self._silent(window, bare, rate, len(frames)), window.kept(rate)
            encoded[name] = Encoded(frames[kept], silent[kept])
        return encoded

    def training_excerpt(self, window: Window) -> Excerpt:
        """An excerpt whose streams are kept, within a limit, for the next that asks for them."""

        def audio() -> tuple[Floats, int]:
            samples, rate = self._recent_audio(window)
            if window not in self._silences:
                self._silences[window] = silent_hops(samples, rate)
            return samples, rate

        def silent(count: int) -> Bools:
            if window not in self._silences:
                audio()
            return silent_frames(self._silences[window], count)

        bare = replace(_excerpt(window, audio, is_query=False), silent=silent)

        def stream(name: str) -> Floats:
            frames = self._frames(name, bare, window, {})
            fresh = name not in self._stored and (window, name) not in self._memo
            if fresh and self._memo_bytes < _MEMO_BYTES:
                self._memo[window, name] = frames
                self._memo_bytes += frames.values.nbytes
            return frames.dense()

        def variant(samples: Floats, rate: int) -> Excerpt:
            whole = Window.whole(window.clip, len(samples) / rate)
            query = _excerpt(whole, lambda: (samples, rate), is_query=True)
            return replace(query, stream=lambda name: self._frames(name, query, whole, {}).dense())

        return replace(bare, stream=stream, variant=variant)

    def _frames(self, name: str, bare: Excerpt, window: Window, done: dict[str, Frames]) -> Frames:
        """One stream of an excerpt. `done` gathers all that are computed on the way."""
        if name not in done and not bare.is_query and (known := self._known(window, name)):
            done[name] = known
        if name not in done:
            excerpt = replace(bare, stream=lambda k: self._frames(k, bare, window, done).dense())
            tokenizer, heard = self.graph[name], window.heard(self.rates[name])
            dense = to_length(self._encoder(name)(excerpt), heard.stop - heard.start)
            if not np.isfinite(dense).all():
                raise InputError(f"{bare.clip.path}: the output of {name} is not finite")
            # Packed at once, so that inputs look alike whether or not they were stored.
            done[name] = Frames.pack(dense, tokenizer.storage, tokenizer.keep)
        return done[name]

    def _known(self, window: Window, name: str) -> Frames | None:
        if name not in self._stored:
            return self._memo.get((window, name))
        file, first = self._stored[name][window.clip]
        heard = window.heard(file.rate)
        return file.frames(first + heard.start, first + heard.stop)

    def _encoder(self, name: str) -> Encoder:
        # Once all is loaded the lock is never held, so a forked process cannot find it taken.
        if name not in self._encoders:
            with self._lock:
                if name not in self._encoders:
                    self._encoders[name] = self.graph[name].encoder(self.models.get(name, {}))
        return self._encoders[name]

    def _silent(self, window: Window, bare: Excerpt, rate: float, count: int) -> Bools:
        """Taken from a stored stream where there is one, which saves decoding the audio."""
        for places in self._stored.values():
            file, first = places[window.clip]
            heard = window.heard(file.rate)
            silent = file.silent(first + heard.start, first + heard.stop)
            return silent[at_rate(np.arange(count), rate, file.rate, len(silent))]
        return bare.silent(count)


def _excerpt(window: Window, audio: Callable[[], tuple[Floats, int]], is_query: bool) -> Excerpt:
    """With no streams yet."""
    start, streams = window.clip.start + window.start, dict[str, Floats]()
    hops = cache(lambda: silent_hops(*audio()))
    return Excerpt(
        window.clip,
        start,
        window.duration,
        audio,
        streams.__getitem__,
        is_query,
        silent=lambda count: silent_frames(hops(), count),
    )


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
