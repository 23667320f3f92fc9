"""A small synthetic corpus in the folder layout, so that the workflow runs with no download."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr

from qbe_py.annotations.tiers import Interval
from qbe_py.corpora.espeak import Espeak, Speech
from qbe_py.corpora.split import SYNTHETIC
from qbe_py.corpora.writer import write_audio, write_ctm, write_lines, write_pairs

RATE = 16000
SENTENCES = 72
VOICES = {
    "dev": (("m1", "m3", "m7", "f1", "f3", "linda"), ("m5", "f5")),
    "eval": (("m2", "m4", "m6", "f2", "f4", "steph"), ("m8", "Annie")),
}
"""Of each split's recordings, then of its queries."""

# Between them these words hold all 39 ARPAbet phones. Each split asks for half of the nouns.
_NOUNS = (
    "elephant telephone umbrella banana mountain fountain treasure measure kitchen chicken "
    "window shadow engineer magazine hospital volcano oyster voyager butterfly dragonfly "
    "newspaper woodpecker cathedral grandfather"
)
_SLOTS = (
    "the this every another your",
    "yellow gentle heavy noisy frozen thirsty careful young southern good huge charming",
    _NOUNS,
    "vanished waited jumped shouted looked moved gathered laughed",
    "behind beside near under beyond through",
    "my our their his those",
    _NOUNS,
)


def synthesise(root: Path) -> None:
    """Write the splits dev and eval: the same bytes on every call."""
    # eSpeak NG carries its oscillators' state from one call to the next, and cannot be reset.
    subprocess.run([sys.executable, "-P", "-m", __name__, str(root)], check=True)


def _write_corpus(root: Path) -> None:
    write_lines(root / SYNTHETIC, ["Synthetic speech from eSpeak NG. It is no test of accuracy."])
    espeak = Espeak()
    for seed, (split, (voices, askers)) in enumerate(VOICES.items()):
        folder, random = root / split, np.random.default_rng(seed)
        words, phones, speakers, terms = {}, {}, {}, {}
        for index, text in enumerate(_sentences(random)):
            voice = voices[index % len(voices)]
            name = f"{split}-{voice}-{index:02}"
            speech = _record(espeak, text, voice, 0.25, random)
            write_audio(folder / "audio" / f"{name}.wav", speech.samples, RATE)
            words[name], phones[name], speakers[name] = speech.words, speech.phones, voice
        for index, term in enumerate(_NOUNS.split()[seed::2]):
            speech = _record(espeak, term, askers[index % len(askers)], 0.02, random)
            write_audio(folder / "queries" / f"{term}.wav", speech.samples, RATE)
            terms[term] = term
        write_ctm(folder / "words.ctm", words)
        write_ctm(folder / "phones.ctm", phones)
        write_pairs(folder / "speakers.tsv", ("recording", "speaker"), speakers)
        write_pairs(folder / "queries.tsv", ("query", "term"), terms)


def _sentences(random: np.random.Generator) -> Iterator[str]:
    """Each slot's words are used equally often."""
    columns = [random.permutation(np.resize(slot.split(), SENTENCES)) for slot in _SLOTS]
    return map(" ".join, zip(*columns, strict=True))


def _record(
    espeak: Espeak, text: str, voice: str, margin: float, random: np.random.Generator
) -> Speech:
    """Speech at a random pace and pitch, between `margin` seconds of pause, in faint noise."""
    said = espeak.say(text, voice, int(random.integers(150, 190)), int(random.integers(40, 60)))
    samples = np.pad(soxr.resample(said.samples, espeak.rate, RATE), round(margin * RATE))
    samples = 0.7 * samples + random.normal(0, 0.002, len(samples))
    words, phones = (
        [Interval(round(start + margin, 3), round(end + margin, 3), x) for start, end, x in labels]
        for labels in (said.words, said.phones)
    )
    return Speech(samples, words, _with_silence(phones, len(samples) * 1000 // RATE / 1000))


def _with_silence(phones: Sequence[Interval], duration: float) -> list[Interval]:
    ends, starts = [0.0, *(p.end for p in phones)], [*(p.start for p in phones), duration]
    gaps = [Interval(a, b, "sil") for a, b in zip(ends, starts, strict=True) if b > a]
    return sorted([*phones, *gaps])


if __name__ == "__main__":
    _write_corpus(Path(sys.argv[1]))
