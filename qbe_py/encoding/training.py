"""Fitting a tokenizer on a bounded sample of speech."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.encoding.windows import Window, windows
from qbe_py.parallel import single_threaded_blas
from qbe_py.tokenizers.base import Model, Progress
from qbe_py.tokenizers.excerpt import Phone


def train(
    pipeline: Pipeline,
    name: str,
    durations: Mapping[Clip, float],
    threads: int,
    part: str = "",
    phones: Mapping[Clip, Sequence[Phone]] | None = None,
    progress: Progress = lambda share: None,
) -> Model:
    """Fit one tokenizer, or one of its parts. `phones` have times in their recording's file."""
    tokenizer = pipeline.graph[name]
    pipeline.load(tokenizer.inputs())
    excerpts = []
    for window in sample(durations, 60 * tokenizer.train_minutes, tokenizer.seed):
        excerpt = pipeline.training_excerpt(window)
        start, end = excerpt.start, excerpt.start + excerpt.duration
        labels = [
            Phone(phone.start - start, phone.end - start, phone.label)
            for phone in (phones or {}).get(window.clip, ())
            if phone.end > start and phone.start < end
        ]
        excerpts.append(replace(excerpt, phones=labels))
    with single_threaded_blas():
        model = tokenizer.fit_with_progress(excerpts, threads, part, progress)
    progress(1.0)
    return model


def sample(durations: Mapping[Clip, float], seconds: float, seed: int) -> list[Window]:
    """Random windows that last about `seconds` in all, in the recordings' order."""
    pool = [window for clip, duration in durations.items() for window in windows(clip, duration)]
    order = np.random.default_rng(seed).permutation(len(pool))
    total = np.cumsum([pool[k].duration for k in order])
    return [pool[k] for k in np.sort(order[: np.searchsorted(total, seconds) + 1])]
