"""Training and running tokenizers, beside the libraries that people use for that."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soxr
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row, row, seconds
from benchmarks.workspace import Workspace
from qbe_py.arrays import Floats
from qbe_py.audio.decode import read
from qbe_py.corpora.manifest import Manifest
from qbe_py.encoding.dumping import dump
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.parallel import available_cores
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.mixture import train_mixture
from qbe_py.tokenizers.neural import Neural
from qbe_py.tokenizers.neural.checkpoint import Checkpoint
from qbe_py.tokenizers.neural.spectrogram import SAMPLE_RATE

GMM_FRAMES = 60_000
SVM_FRAMES = 30_000
ENCODED_SECONDS = 240
ENCODER_CASES = {
    "whisper": {"encode": "float32", "encode/bfloat16": "bfloat16"},
    "wav2vec2": {"encode/wav2vec2": "float32"},
}
"""For each tokenizer, its cases and the peer's precision in each."""


def _speech(experiment: str) -> str:
    return "synthetic" if experiment == "demo" else "real"


def _frames(workspace: Workspace, experiment: str, tokenizer: str) -> Floats:
    files = map(StreamFile, workspace.streams(experiment, tokenizer)[1])
    return np.concatenate([file.frames(0, file.offsets[-1]).dense() for file in files])


def gmm_train(workspace: Workspace) -> Iterator[Row]:
    """scikit-learn stops at the first iteration that matches our likelihood."""
    from sklearn.mixture import GaussianMixture

    experiment, cores = workspace.experiment("mboshi"), available_cores()
    frames = _frames(workspace, experiment, "vtln")
    count = min(GMM_FRAMES, len(frames) * 3 // 4)
    training, held_out = frames[:count], frames[count : count + 20_000]
    with threadpool_limits(1):
        ours = seconds(partial(train_mixture, training, 1024, threads=cores), 3)
        mixture = train_mixture(training, 1024, threads=cores)
    sets = {"gmm-train": training, "gmm-train/held-out": held_out}
    goals = np.array([mixture.log_likelihoods(part).mean() for part in sets.values()])
    tries: dict[str, list[tuple[bool, float, str]]] = {case: [] for case in sets}
    warnings.filterwarnings("ignore", module="sklearn")
    for start in ("kmeans", "random_from_data"):
        options = {"covariance_type": "diag", "reg_covar": 0.01, "random_state": 0, "tol": 0}
        peer = partial(GaussianMixture, len(mixture.weights), init_params=start, **options)
        stepping, scores = peer(max_iter=1, warm_start=True), np.full((1, 2), -np.inf)
        while scores[-1, 0] < goals[0] and len(scores) <= 30:
            stepping.fit(training)
            scores = np.vstack([scores, [stepping.score(part) for part in sets.values()]])
        for case, goal, reached in zip(sets, goals, scores.T, strict=True):
            # If it never gets there, it is timed to its best, which flatters it.
            steps = int(np.argmax(np.minimum(reached, goal)))
            elapsed = seconds(partial(peer(max_iter=steps).fit, training), 1)
            note = f"log likelihood {goal:.2f}; peer {reached[steps]:.2f}, {start}, {steps} steps"
            tries[case].append((reached[steps] < goal, elapsed, note))
    for case in sets:
        _, theirs, note = min(tries[case])
        yield row(
            case, ours, "scikit-learn", theirs, threads=cores, speech=_speech(experiment), note=note
        )


def svm_predict(workspace: Workspace) -> Iterator[Row]:
    """One machine, which tells loud frames from quiet ones with a tenth of its labels wrong."""
    from benchmarks.svm import contenders

    experiment, cores = workspace.experiment("librispeech"), available_cores()
    cepstra = _frames(workspace, experiment, "mfcc-13")[:SVM_FRAMES]
    frames = np.hstack([np.roll(cepstra, shift, axis=0) for shift in range(-4, 5)])
    loud = cepstra[:, 0] > np.median(cepstra[:, 0])
    with threadpool_limits(1):
        ours, theirs = contenders(frames, loud ^ (np.arange(len(loud)) % 10 == 0), cores)
        note = f"probabilities within {np.abs(ours() - theirs()).max():.0e}"
        times = seconds(ours), seconds(theirs)
    yield row(
        "svm-predict",
        times[0],
        "libsvm",
        times[1],
        threads=cores,
        speech=_speech(experiment),
        note=note,
    )


def encode(workspace: Workspace) -> Iterator[Row]:
    """We decode, encode and store each file. The peer gets all the samples in its best windows."""
    experiment, cores = workspace.experiment("librispeech"), available_cores()
    durations, samples = {}, []
    for clip in Manifest.load(workspace.truth(experiment)[1]).recordings:
        if sum(durations.values()) < ENCODED_SECONDS:
            audio, rate = read(clip)
            durations[clip] = len(audio) / rate
            samples.append(soxr.resample(audio, rate, SAMPLE_RATE))
    joined = np.concatenate(samples)
    for name, cases in ENCODER_CASES.items():
        tokenizer = workspace.config.graph()[name]
        assert isinstance(tokenizer, Neural)
        pipeline = Pipeline({name: tokenizer}, {})
        pipeline.load([name])
        with TemporaryDirectory() as folder:
            ours = seconds(partial(dump, pipeline, durations, {name: Path(folder, "0.h5")}, cores))
        for case, dtype in cases.items():
            theirs = seconds(_transformers_encoder(tokenizer, dtype, joined, cores), 2, 20)
            note = (
                f"{tokenizer.model} to layer {max(tokenizer.layers)}, the peer in {dtype}; "
                f"{sum(durations.values()) / ours:.0f}x real time"
            )
            speech = _speech(experiment)
            yield row(case, ours, "transformers", theirs, threads=cores, speech=speech, note=note)


def _transformers_encoder(
    tokenizer: Neural, dtype: str, samples: Floats, threads: int
) -> Callable[[], None]:
    """The work of running `samples` through the same layers with transformers."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()  # It would list the layers that are left out.
    folder = Checkpoint(tokenizer.model).files.config.parent
    config = transformers.AutoConfig.from_pretrained(folder)
    config.num_hidden_layers = max(tokenizer.layers)
    model = transformers.AutoModel.from_pretrained(folder, config=config, dtype=dtype).eval()
    if config.model_type == "whisper":
        network, size = model.encoder, 30 * SAMPLE_RATE
        extractor = transformers.WhisperFeatureExtractor(config.num_mel_bins)
    else:
        network, size = model, 10 * SAMPLE_RATE
        extractor = transformers.Wav2Vec2FeatureExtractor()

    def work() -> None:
        torch.set_num_threads(threads)
        for start in range(0, len(samples) - size + 1, size):
            window = samples[start : start + size]
            inputs = extractor(window, sampling_rate=SAMPLE_RATE, return_tensors="pt")
            with torch.inference_mode():
                network(**inputs.to(model.dtype), output_hidden_states=True)

    return work
