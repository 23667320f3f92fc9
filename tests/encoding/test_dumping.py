import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.encoding.dumping import dump
from qbe_py.encoding.examples import Example
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.encoding.silence import silent_frames, silent_hops
from qbe_py.encoding.training import sample, train
from qbe_py.encoding.windows import duration_of, windows
from qbe_py.errors import InputError
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.excerpt import frame_count
from qbe_py.tokenizers.graph import parse_graph
from support.excerpts import excerpt

GRAPH = parse_graph(
    {
        "mfcc": {"type": "mfcc", "normalise": "none"},
        "gmm": {"type": "gmm", "components": 8, "keep": 4},
    }
)


@pytest.fixture
def durations(tmp_path):
    rng = np.random.default_rng(0)
    clips = [Clip(name, str(tmp_path / f"{name}.flac")) for name in "abc"]
    for clip, seconds in zip(clips, (0.003, 83.456, 2), strict=True):
        soundfile.write(clip.path, rng.normal(0, 0.1, int(seconds * 8000)), 8000)
    return {clip: duration_of(clip) for clip in clips}


def trained(durations):
    pipeline = Pipeline(GRAPH, {})
    for name in GRAPH:
        pipeline.models[name] = train(pipeline, name, durations, 1)
    return pipeline


@given(st.floats(0.001, 200) | st.integers(1, 200), st.sampled_from([100, 50, 62.5, 12.3]))
def test_windows_keep_each_frame_once(duration, rate):
    frames = np.arange(frame_count(duration, rate))
    parts = [frames[w.heard(rate)][w.kept(rate)] for w in windows(Clip("a", "a"), duration)]
    np.testing.assert_array_equal(np.concatenate(parts), frames)


def test_a_long_recording_is_encoded_as_if_in_one_piece(durations, tmp_path):
    pipeline = trained(durations)
    dump(Pipeline(GRAPH, pipeline.models), durations, {"mfcc": tmp_path / "0.h5"}, 2)
    file = StreamFile(tmp_path / "0.h5")
    assert file.offsets.tolist() == [0, 1, 8347, 8547]
    whole = GRAPH["mfcc"].encoder(pipeline.models["mfcc"])(
        excerpt(*soundfile.read(tmp_path / "b.flac"))
    )
    np.testing.assert_allclose(file.frames(1, 8347).dense(), whole, atol=1e-3)


def test_stored_inputs_give_what_computed_ones_do(durations, tmp_path):
    pipeline = trained(durations)
    dump(pipeline, durations, {name: tmp_path / f"{name}.h5" for name in GRAPH}, 1)
    for clip in durations:
        (tmp_path / f"{clip.name}.flac").unlink()
    stored = Pipeline(GRAPH, pipeline.models, {"mfcc": [tmp_path / "mfcc.h5"]})
    dump(stored, durations, {"gmm": tmp_path / "again.h5"}, 2)
    first, second = (StreamFile(tmp_path / name).frames(0, 9000) for name in ("gmm.h5", "again.h5"))
    np.testing.assert_allclose(first.dense(), second.dense(), atol=1e-4)


def test_a_recording_that_fails_midway_is_left_out_whole(durations, tmp_path, monkeypatch):
    pipeline = Pipeline(GRAPH, trained(durations).models)

    def fail_late(clip):
        if clip.name == "b" and clip.start > 0:
            raise InputError("damaged")
        return read(clip)

    monkeypatch.setattr("qbe_py.encoding.pipeline.read", fail_late)
    faults = dump(pipeline, durations, {"gmm": tmp_path / "0.h5"}, 2, skip_faults=True)
    assert [clip.name for clip in faults] == ["b"]
    assert StreamFile(tmp_path / "0.h5").offsets.tolist() == [0, 1, 201]


def test_training_samples_a_bounded_amount_from_all_over():
    chosen = sample({Clip(str(k), ""): 3600.0 for k in range(100)}, 1800, seed=0)
    assert 1800 <= sum(window.duration for window in chosen) < 1850
    assert len({window.clip for window in chosen}) > 25


def test_only_long_stretches_count_as_digital_silence():
    noise = np.random.default_rng(0).normal(0, 1e-4, 1600)
    samples = np.r_[noise, np.zeros(800), noise, np.full(4000, 0.01)]
    assert silent_frames(silent_hops(samples, 8000), 20).tolist() == [False] * 10 + [True] * 10


def test_a_span_is_encoded_as_it_is_in_its_recording(durations, tmp_path):
    pipeline, [_, recording, _] = trained(durations), durations
    dump(pipeline, durations, {"mfcc": tmp_path / "0.h5"}, 1)
    [example] = Example.read(Clip("q", recording.path, 37.703, 38.299)).takes(trim=True)
    in_place = StreamFile(tmp_path / "0.h5").frames(1 + 3770, 1 + 3830).dense()
    np.testing.assert_allclose(
        example.encode(pipeline, ["mfcc"])["mfcc"].frames.dense(), in_place, atol=1e-3
    )
