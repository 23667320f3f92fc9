import numpy as np
import pytest
import soxr

from qbe_py.audio.endpoints import find_utterances
from support.takes import RATE, recorded, said


def spans(samples, rate=RATE):
    return np.array([(one.start, one.stop) for one in find_utterances(samples, rate)]) / rate


def close_to(times):
    return pytest.approx(np.array(times), abs=0.07)


@pytest.mark.parametrize("noise", [0, 1e-4, 4e-3])
@pytest.mark.parametrize("hum", [0, 0.01])
@pytest.mark.parametrize("margin", [0.2, 1])
def test_room_noise_is_cut_from_both_sides(noise, hum, margin):
    samples, times = recorded(margin, said("banana"), margin, noise=noise)
    samples += hum * np.sin(np.arange(len(samples)) * 2 * np.pi * 50 / RATE)
    assert spans(samples) == close_to(times)


def test_a_gate_that_opens_on_room_noise_changes_nothing():
    samples, times = recorded(1, said("banana"), 1)
    assert spans(np.pad(samples, RATE // 2)) - 0.5 == close_to(times)


def test_clicks_and_breath_are_cut():
    #  click  click   breath   word   click
    #  0.1    0.25    0.4-0.8  1.1    2.3
    samples, times = recorded(1.1, said("banana"), 1.2)
    rng = np.random.default_rng(1)
    for at in (1600, 4000, 36800):
        samples[at : at + 480] += rng.normal(size=480) * np.exp(-np.arange(480) / 120) * 0.5
    samples[6400:12800] += rng.normal(0, 0.02, 6400) * np.hanning(6400)
    assert spans(samples) == close_to(times)


def test_consonants_beyond_a_closure_are_kept():
    samples, times = recorded(1, said("stops"), 1, noise=5e-4)
    assert spans(samples) == close_to(times)


def test_each_word_between_pauses_is_an_utterance():
    samples, times = recorded(1, said("banana"), 0.5, 0.4 * said("window"), 1, noise=5e-4)
    assert spans(samples) == close_to(times)


def test_a_faint_voice_far_off_is_left_out():
    samples, times = recorded(1, said("banana"), 0.6, 0.05 * said("window"), 1, noise=1e-4)
    assert spans(samples) == close_to(times[:1])


@pytest.mark.parametrize("rate", [8000, 44100])
def test_any_sample_rate_and_level_will_do(rate):
    samples, times = recorded(1, said("banana"), 1)
    assert spans(0.02 * soxr.resample(samples, RATE, rate), rate) == close_to(times)


def test_what_has_no_margin_or_no_speech_stays_whole():
    hiss = np.random.default_rng(0).normal(0, 0.1, RATE)
    for samples in (said("banana"), said("kitchen")[:4000], np.zeros(RATE), hiss, np.ones(5)):
        assert find_utterances(samples, RATE) == [slice(0, len(samples))]


def test_a_tight_word_keeps_a_weak_first_consonant():
    vowel = said("arm")
    hiss = np.random.default_rng(0).normal(0, vowel.std() / 15, RATE // 10)
    assert find_utterances(np.r_[hiss, vowel], RATE)[0].start == 0


def test_a_creaky_syllable_has_no_pitch_and_is_kept():
    first = said("ma")
    creak = np.convolve(np.random.default_rng(0).normal(size=5000), np.ones(8), "same")
    word = np.r_[first, np.zeros(1200), creak * first.std() / creak.std()]
    samples, times = recorded(1, word, 1)
    assert spans(samples) == close_to(times)
