import numpy as np
import pytest

from qbe_py.audio.clip import Clip
from qbe_py.export.report.snippet import snippet
from qbe_py.pages.sound import peaks, spectrogram
from support.media import sweep, write


def test_a_tone_is_dark_at_its_time_and_frequency():
    time = np.arange(16000) / 16000
    picture = spectrogram(np.sin(2 * np.pi * 1500 * time) * np.hanning(16000) * (time > 0.5))
    height, width = picture.shape
    assert picture[:, width * 3 // 4].argmin() / height == pytest.approx(1 - 1500 / 6000, abs=0.02)
    assert (picture[:, : width // 3] == 255).all()


def test_silence_is_blank_and_a_long_picture_is_no_wider_than_a_screen():
    picture = spectrogram(np.zeros(16000 * 90))
    assert (picture == 255).all()
    assert picture.shape[1] <= 3001


def test_peaks():
    samples = np.array([0, 0.5, -1, 0, 0.25, 0], np.float32)
    assert peaks(samples, 3) == [0.5, 1, 0.25]
    assert peaks(samples, 100) == abs(samples).tolist()


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [(0.0, None, (0, 3)), (0.25, 0.75, (0, 1.75)), (2.5, 3.5, (1.5, 3))],
)
def test_context_stops_at_the_ends_of_the_file(tmp_path, start, end, expected):
    path = write(tmp_path / "a.wav", sweep(3, 8000), 8000)
    fields = snippet(Clip("a", str(path), start, end))
    assert (fields["from"], fields["to"]) == expected
