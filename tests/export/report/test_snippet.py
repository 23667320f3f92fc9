import numpy as np
import pytest

from qbe_py.audio.clip import Clip
from qbe_py.export.report.snippet import cut, spectrogram
from support.media import sweep, write


def test_a_tone_is_dark_at_its_time_and_frequency():
    time = np.arange(16000) / 16000
    picture = spectrogram(np.sin(2 * np.pi * 1500 * time) * np.hanning(16000) * (time > 0.5))
    height, width = picture.shape
    assert picture[:, width * 3 // 4].argmin() / height == pytest.approx(1 - 1500 / 6000, abs=0.02)
    assert (picture[:, : width // 3] == 255).all()


def test_silence_is_blank():
    assert (spectrogram(np.zeros(1000)) == 255).all()


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [(0.0, None, (3, 0, 3)), (0.25, 0.75, (1.75, 0.25, 0.5)), (2.5, 3.5, (1.5, 1, 0.5))],
)
def test_context_stops_at_the_ends_of_the_file(tmp_path, start, end, expected):
    path = write(tmp_path / "a.wav", sweep(3, 8000), 8000)
    snippet = cut(Clip("a", str(path), start, end))
    assert (snippet.duration, snippet.before, snippet.length) == expected
