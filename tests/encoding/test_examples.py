import numpy as np
import pytest
import soundfile

from qbe_py.audio.clip import Clip
from qbe_py.encoding.examples import Example
from qbe_py.encoding.pace import hastened
from support.takes import RATE, recorded, said


def takes(samples, trim=True):
    return Example(Clip("q", "<q>"), samples, RATE).takes(trim)


def test_each_repetition_is_a_take():
    again = [said("umbrella", 150, 42), 0.4, 0.6 * said("umbrella", 190, 58)]
    samples, times = recorded(1, said("umbrella"), 0.7, *again, 1)
    found = [(take.clip.start, take.clip.end) for take in takes(samples)]
    assert np.array(found) == pytest.approx(np.array(times), abs=0.08)
    assert [take.duration for take in takes(samples, trim=False)] == [len(samples) / RATE]


def test_a_phrase_is_one_take_and_loses_its_pause():
    first, second = said("yellow"), said("umbrella")
    [take] = takes(recorded(1, first, 0.6, second, 1)[0])
    assert take.duration == pytest.approx((len(first) + len(second)) / RATE, abs=0.12)


def test_a_repeated_phrase_with_a_pause_is_a_take_each_time():
    phrase = said("yellow"), 0.3, said("umbrella")
    assert len(takes(recorded(1, *phrase, 1, *phrase, 1)[0])) == 2


def test_a_slow_word_is_hastened_and_a_usual_one_is_not():
    usual, slow = said("newspaper"), said("newspaper", 80)
    assert len(slow) > 1.9 * len(usual)
    assert np.array_equal(takes(usual)[0].samples, usual)
    assert np.median([len(take.samples) for take in takes(slow)]) < 1.5 * len(usual)


@pytest.mark.parametrize("factor", [1.4, 3.5])
def test_hastening_keeps_the_pitch(factor):
    tone = np.sin(np.arange(2 * RATE) * 2 * np.pi * 200 / RATE)
    fast = hastened(tone, RATE, factor)
    assert len(fast) == round(len(tone) / factor)
    assert np.abs(np.fft.rfft(fast, RATE)).argmax() == pytest.approx(200, abs=2)


def test_a_span_is_heard_in_its_context_only_in_running_speech(tmp_path):
    words = said("yellow"), said("umbrella"), said("moved"), 1, said("window"), 1
    samples, times = recorded(*words)
    soundfile.write(path := tmp_path / "talk.wav", samples, RATE)
    running, alone = (Example.read(Clip("q", str(path), *times[k])).takes(True) for k in (1, 3))
    assert running[0].context and not alone[0].context
