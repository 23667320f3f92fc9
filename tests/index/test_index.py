import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from threadpoolctl import threadpool_info

from qbe_py import Audio, Index, InputError
from support.archives import copy_recordings, samples_of, words_of
from support.downloads import require_whisper_tiny

DOCS = Path(__file__).parents[2] / "docs"


def is_right(hit, words):
    middle = (hit.start + hit.end) / 2
    return any(a < middle < b and word == hit.query for a, b, word in words[hit.recording])


def test_the_best_hits_are_the_words(index, demo):
    results = index.search(demo / "eval/queries", top=3)
    assert len(results) == 36
    assert np.mean([is_right(hit, words_of(demo)) for hit in results]) > 0.85


def test_a_querys_hits_depend_on_no_other_query_and_no_thread(index, demo):
    paths = sorted((demo / "eval/queries").iterdir())
    together = [
        hit for hit in index.search(paths, top="all", threads=2) if hit.query == paths[5].stem
    ]
    assert list(index.search(paths[5], top="all", threads=1)) == together


def test_arrays_are_searched_as_files_are(index, demo):
    path = min((demo / "eval/queries").iterdir())
    expected = list(index.search({"w": path}))
    samples, rate = soundfile.read(path, dtype="int16")
    for given in (samples, samples / 32768, np.c_[samples, samples]):
        assert list(index.search({"w": Audio(given, rate)})) == expected


def test_rate_gain_and_room_noise_barely_matter(index, demo):
    path = min((demo / "eval/queries").iterdir())
    samples, rate = soundfile.read(path)
    noisy = np.pad(samples, rate) + np.random.default_rng(0).normal(
        0, samples.std() / 50, len(samples) + 2 * rate
    )
    forms = {
        "a": path,
        "b": Audio(soxr.resample(samples, rate, 96000) / 30, 96000),
        "c": Audio(noisy, rate),
    }
    for hit in index.search(forms, top=3):
        assert is_right(hit._replace(query=path.stem), words_of(demo))


def test_a_span_finds_the_other_occurrences_and_not_itself(index, demo):
    words, term = words_of(demo), min((demo / "eval/queries").iterdir()).stem
    name, start, end = next(
        (k, a, b) for k, own in words.items() for a, b, word in own if word == term
    )
    results = index.search({term: f"{name}@{start}-{end}"}, top="all")
    assert is_right(results[0], words)
    assert not [h for h in results if h.recording == name and start < (h.start + h.end) / 2 < end]


def test_a_long_recording_gives_every_occurrence_once_at_its_true_time(demo, tmp_path):
    words, pieces, truth = words_of(demo), [], []
    for name, own in words.items():
        samples, rate = samples_of(demo, name)
        offset = sum(map(len, pieces)) / rate
        truth += [(offset + a, offset + b, word) for a, b, word in own]
        pieces.append(samples)
    soundfile.write(
        tmp_path / "long.flac", soxr.resample(np.concatenate(pieces), rate, 44100) / 2, 44100
    )
    results = Index.build(tmp_path / "long.flac", system="light").search(
        demo / "eval/queries", top="all"
    )
    for query in results.queries:
        own = [hit for hit in results if hit.query == query.name]
        for start, end, _ in (word for word in truth if word[2] == query.name):
            near = [hit for hit in own[:30] if start < (hit.start + hit.end) / 2 < end]
            assert len(near) == 1
            assert (near[0].start, near[0].end) == pytest.approx((start, end), abs=0.2)


def test_one_short_recording_is_a_sound_archive(demo, tmp_path):
    words, queries = words_of(demo), {path.stem: path for path in (demo / "eval/queries").iterdir()}
    right = []
    for name in list(words)[:8]:
        index = Index.build(demo / f"eval/audio/{name}.wav", system="light")
        said = {word: queries[word] for *_, word in words[name] if word in queries}
        right += [is_right(hit, words) for hit in index.search(said, top=1)] if said else []
    assert len(right) > 5 and np.mean(right) > 0.85


def test_the_neural_system_works_on_a_real_checkpoint(demo, tmp_path):
    require_whisper_tiny()
    config = tmp_path / "tiny.yaml"
    config.write_text("tokenizers: {whisper: {model: openai/whisper-tiny, layers: [3, 4]}}")
    audio = copy_recordings(demo, tmp_path / "audio", 30)
    index = Index.build(audio, config=config)
    assert index.system == "neural"
    results = index.search(demo / "eval/queries", top=1)
    assert np.mean([is_right(hit, words_of(demo)) for hit in results]) > 0.8


def test_digital_silence_gives_no_hit(demo, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(48000), 16000)
    results = Index.build(tmp_path, system="light").search(demo / "eval/queries", top="all")
    assert (len(results), str(results)) == (0, "No hits.")


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros(16000), "silent"),
        (np.sin(np.arange(300.0)), "too short"),
        (np.sin(np.arange(16000 * 20.0)), "too long"),
        (np.full(8000, np.nan), "finite"),
        (np.ones((2, 8000)), "shape"),
    ],
)
def test_a_query_that_is_no_word_is_refused(index, samples, message):
    with pytest.raises(InputError, match=message):
        index.search(Audio(samples, 16000))


def test_the_docs_example_runs(demo, tmp_path, monkeypatch, capsys):
    [code] = re.findall(r"```python\n(.*?)```", (DOCS / "api.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    Path("results/demo").mkdir(parents=True)
    Path("results/demo/corpus").symlink_to(demo)
    exec(code, {})
    assert "eval-" in capsys.readouterr().out


def test_threads_get_the_serial_result_and_leave_blas_as_it_was(index, demo):
    paths, before = sorted((demo / "eval/queries").iterdir()), threadpool_info()
    alone = [list(index.search(path, top="all", threads=1)) for path in paths]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda path: list(index.search(path, top="all")), paths * 2))
    assert together == alone * 2
    assert [library for library in before if library not in threadpool_info()] == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_search_after_a_fork_raises(index, demo):
    path = min((demo / "eval/queries").iterdir())
    index.search(path)
    if not (child := os.fork()):
        signal.alarm(20)
        try:
            index.search(path)
        except InputError as error:
            os._exit(0 if "forked" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
