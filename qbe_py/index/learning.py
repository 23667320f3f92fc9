"""An index's models: whether they still fit its recordings, and learning them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from qbe_py.audio.clip import Clip
from qbe_py.encoding.pipeline import ClipError, Pipeline
from qbe_py.encoding.training import train
from qbe_py.errors import InputError
from qbe_py.index.changes import Changes
from qbe_py.index.entries import Entry
from qbe_py.index.options import Options
from qbe_py.store.models import load_model, save_model
from qbe_py.tokenizers.graph import Graph

_SMALL_SECONDS = 900
"""So little audio is encoded again without a thought for the time that it takes."""


def heard_too_little(graph: Graph, entries: Sequence[Entry]) -> bool:
    """Whether the models drew on under half as much of these recordings as they now could."""
    learners = [t for t in graph.values() if t.learns and t.listens and not t.trained]
    most = 60 * max((tokenizer.train_minutes for tokenizer in learners), default=0)
    heard = sum(entry.duration for entry in entries if entry.learned)
    return heard < min(most, sum(entry.duration for entry in entries)) / 2


def worth_learning_again(graph: Graph, changes: Changes) -> bool:
    """Whether to adapt afresh, which means encoding every recording again.

    It never loses a recording, and in a large archive at most doubles the work of an update.
    """
    old = [entry for entry, _ in (*changes.unchanged, *changes.copied)]
    new = [*changes.to_encode, *(entry for entry, _ in changes.resumed)]
    old_seconds, new_seconds = (sum(entry.duration for entry in own) for own in (old, new))
    is_cheap = old_seconds <= new_seconds or old_seconds + new_seconds <= _SMALL_SECONDS
    return is_cheap and not changes.kept and heard_too_little(graph, [*old, *new])


def learn(
    graph: Graph,
    durations: Mapping[Clip, float],
    paths: Mapping[str, Path],
    options: Options,
    on_fault: Callable[[Clip, str], object],
) -> Pipeline:
    """Train the models and save them at `paths`. `on_fault` is told of any damaged recording."""
    pipeline, usable = Pipeline(graph, {}), dict(durations)
    # The slow ones are those that first have the speech encoded.
    slowest = next((name for name in paths if graph[name].listens), None)
    for name, path in paths.items():
        tokenizer = graph[name]
        if tokenizer.trained:
            pipeline.models[name] = load_model(Path(tokenizer.trained), tokenizer)

        def tell(share: float, shown: bool = name == slowest) -> None:
            if shown:
                options.progress("Adapting", share, 1)

        while name not in pipeline.models:
            if not usable:
                raise InputError("none of the recordings could be read")
            try:
                pipeline.models[name] = train(
                    pipeline, name, usable, options.threads, progress=tell
                )
            except ClipError as error:
                on_fault(error.clip, str(error))
                del usable[error.clip]
        save_model(path, tokenizer, pipeline.models[name])
    return pipeline
