import numpy as np
import pytest

from qbe_py.tokenizers.student import Student, network
from support.excerpts import excerpt

MODEL = Student().fit([], 1)
NOISE = np.random.default_rng(0).normal(0, 0.1, 16000)


@pytest.mark.parametrize(("samples", "frames"), [(NOISE, 50), (NOISE[:5], 1), (np.zeros(4800), 15)])
def test_any_audio_gives_finite_frames(samples, frames):
    encoded = Student().encoder(MODEL)(excerpt(samples))
    assert (encoded.shape, encoded.dtype) == ((frames, 128), np.float32)
    assert np.isfinite(encoded).all()


def test_gain_does_not_matter():
    loud, quiet = (Student().encoder(MODEL)(excerpt(NOISE * gain)) for gain in (1, 0.01))
    np.testing.assert_allclose(quiet, loud, atol=0.01 * loud.std())


def test_numpy_runs_what_torch_trained():
    torch = pytest.importorskip("torch")
    inputs, weights = NOISE[:1600].reshape(20, 80), {k: v.astype(float) for k, v in MODEL.items()}
    tensors = {k: torch.from_numpy(v) for k, v in weights.items()}
    trained = network.forward(torch.from_numpy(inputs)[None], tensors, torch)[0]
    np.testing.assert_allclose(network.forward(inputs, weights), trained, atol=1e-6)


def test_a_quiet_turn_is_heard_as_if_it_were_loud():
    turn = np.tile(NOISE * np.repeat([1, 0.003, 0.3, 0.003, 0.6], 3200), 4)
    loud, mixed = (excerpt(np.r_[turn, turn * gain, turn]) for gain in (1, 0.05))

    def change(student):
        encode = student.encoder(MODEL)
        right = encode(loud)[220:380]
        return np.linalg.norm(encode(mixed)[220:380] - right) / np.linalg.norm(right)

    assert change(Student(level_seconds=1.5)) < 0.1 < 0.3 < change(Student())


def test_a_pause_is_not_raised_to_the_level_of_speech():
    energies = np.ones((1000, network.BANDS), np.float32)
    energies[:300] = 1000
    relative = energies.sum(axis=1) / network.running_loudness(energies, 150)[:, 0]
    assert relative[300:].max() < relative[:300].min() / 20
