import numpy as np
import pytest

from qbe_py.audio.endpoints import speech_span

RATE = 16000


def syllables(*seconds):
    """Tones and gaps in turn."""
    tone = [
        0.2 * np.sin(np.arange(int(s * RATE)) * 0.2) * (k % 2 == 0) for k, s in enumerate(seconds)
    ]
    return np.concatenate(tone)


def span(samples):
    found = speech_span(samples.astype(np.float32), RATE)
    return found.start / RATE, found.stop / RATE


@pytest.mark.parametrize("noise", [0, 1e-4, 1e-2, 4e-2])
@pytest.mark.parametrize("hum", [0, 0.02])
def test_room_noise_is_cut_from_both_sides(noise, hum):
    samples = np.pad(syllables(0.2, 0.12, 0.2), RATE)
    samples += np.random.default_rng(0).normal(0, noise, len(samples))
    samples += hum * np.sin(np.arange(len(samples)) * 2 * np.pi * 50 / RATE)
    assert span(samples) == pytest.approx((1, 1.52), abs=0.04)


def test_a_click_is_cut_and_a_second_word_is_kept():
    samples = np.pad(syllables(0.3, 0.5, 0.3), RATE)
    samples[3000:3010] = 0.9
    assert span(samples) == pytest.approx((1, 2.1), abs=0.04)


@pytest.mark.parametrize(
    "samples", [syllables(0.3), syllables(0.9), syllables(0.3, 0.1, 0.3), np.zeros(RATE)]
)
def test_what_has_no_margin_stays_whole(samples):
    assert span(samples) == (0, len(samples) / RATE)
