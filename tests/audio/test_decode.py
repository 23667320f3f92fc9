import os
import struct

import numpy as np
import pytest

from qbe_py.audio import decode
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import blocks, probe, read
from qbe_py.errors import InputError
from support.media import encode, sweep, write, write_shorten


def samples(path, **span):
    return read(Clip("clip", str(path), **span))[0]


def patch(path, at, size):
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, at, size)
    path.write_bytes(data)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize(
    ("kind", "subtype", "rate"),
    [
        ("WAV", "PCM_U8", 8000),
        ("WAV", "PCM_16", 11025),
        ("WAVEX", "PCM_24", 96000),
        ("WAV", "PCM_32", 44100),
        ("WAV", "FLOAT", 48000),
        ("WAV", "DOUBLE", 16000),
        ("WAV", "ULAW", 8000),
        ("WAV", "ALAW", 8000),
        ("RF64", "PCM_16", 16000),
        ("W64", "PCM_16", 16000),
        ("AIFF", "PCM_16", 22050),
        ("CAF", "PCM_16", 16000),
        ("FLAC", "PCM_24", 96000),
        ("NIST", "PCM_16", 16000),
        ("NIST", "ULAW", 8000),
    ],
)
def test_content_decides_the_format(tmp_path, kind, subtype, rate):
    signal = sweep(1, rate)
    path = write(tmp_path / 'ŋɔ́ "語" it\'s.WAV', signal, rate, format=kind, subtype=subtype)
    assert probe(path) == (1, rate, 1, "")
    assert samples(path).dtype == np.float32
    np.testing.assert_allclose(samples(path), signal, atol=0.02)
    span = samples(path, start=0.2, end=0.6)
    np.testing.assert_array_equal(span, samples(path)[round(0.2 * rate) : round(0.6 * rate)])


@pytest.mark.parametrize("subtype", ["IMA_ADPCM", "MS_ADPCM", "GSM610"])
def test_dictaphone_wav(tmp_path, subtype):
    signal = sweep(3, 8000)
    path = write(tmp_path / "a.wav", signal, 8000, subtype=subtype)
    assert rms(samples(path, start=2, end=2.5) - signal[16000:20000]) < 0.05


LOSSY = {
    "constant.mp3": (44100, "libmp3lame", {}),
    "variable.mp3": (16000, "libmp3lame", {"quality": 5}),
    "a.m4a": (44100, "aac", {}),
    "streamable.m4a": (16000, "aac", {"options": {"movflags": "faststart"}}),
    "lossless.m4a": (16000, "alac", {}),
    "a.opus": (48000, "libopus", {}),
}


def lossy(folder, name, seconds=6):
    rate, codec, options = LOSSY[name]
    return encode(folder / name, sweep(seconds, rate), rate, codec, **options), rate


@pytest.mark.parametrize("name", LOSSY)
def test_compressed_audio_keeps_its_times(tmp_path, monkeypatch, capfd, name):
    monkeypatch.setattr(decode, "_BLOCK", 1)
    path, rate = lossy(tmp_path, name)
    pieces = [piece for piece, _ in blocks(Clip("clip", str(path)))]
    whole = np.concatenate(pieces)
    assert max(map(len, pieces)) == rate
    assert len(whole) == round(probe(path).duration * rate)
    # PyAV leaves the decoder's 529 samples out of the delay that it records in some MP3s.
    assert len(whole) - 6 * rate in ((0, 529) if "mp3" in name else (0,))
    assert rms(whole[-6 * rate :] - sweep(6, rate)) < 0.02
    for start in np.random.default_rng(0).uniform(0, 5.9, 12):
        expected = whole[round(start * rate) : round((start + 0.4) * rate)]
        np.testing.assert_allclose(samples(path, start=start, end=start + 0.4), expected, atol=5e-3)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.mp3", "libmp3lame", {"write_xing": "0"}), ("a.aac", "aac", {})],
)
@pytest.mark.parametrize("quiet_start", [True, False])
def test_length_is_counted_where_no_header_gives_it(tmp_path, name, codec, options, quiet_start):
    signal = np.concatenate([np.zeros(64000), sweep(4)][:: 1 if quiet_start else -1])
    path = encode(tmp_path / name, signal, 16000, codec, options, quality=2)
    assert probe(path).duration == pytest.approx(8, abs=0.15)
    span = samples(path, start=3.5, end=4.5)
    assert rms(span - samples(path)[56000:72000]) < 0.2 * rms(span)


@pytest.mark.parametrize("name", ["variable.mp3", "streamable.m4a"])
def test_a_long_file_is_read_in_any_order_and_again_once_replaced(tmp_path, name):
    path, rate = lossy(tmp_path, name)
    whole = samples(path)
    for start in (5, 2, 0, 4):
        expected = whole[start * rate : (start + 1) * rate]
        np.testing.assert_allclose(samples(path, start=start, end=start + 1), expected, atol=5e-3)
    lossy(tmp_path, name, seconds=2)
    assert probe(path).duration == pytest.approx(2, abs=0.04)


def test_damage_in_an_m4a_is_named_and_does_not_move_what_follows(tmp_path, caplog):
    path, rate = lossy(tmp_path, "streamable.m4a")
    whole, data = samples(path), bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4000] = b"\x55" * 4000
    path.write_bytes(data)
    np.testing.assert_allclose(samples(path)[5 * rate :], whole[5 * rate :], atol=5e-3)
    assert "streamable.m4a: damaged from" in caplog.text


def test_damage_in_a_flac_does_not_end_it(tmp_path):
    path = write(tmp_path / "a.flac", sweep(6))
    whole, data = samples(path), bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = b"\x55" * 2000
    path.write_bytes(data)
    np.testing.assert_array_equal(samples(path)[64000:], whole[64000:])


def test_sphere_compressed_with_shorten(tmp_path):
    path = write_shorten(tmp_path / "a.sph", signal := sweep(2.048, 8000))
    np.testing.assert_allclose(samples(path), signal, atol=1e-4)
    np.testing.assert_allclose(samples(path, start=1.5), signal[12000:], atol=1e-4)


@pytest.mark.parametrize(
    ("total", "data"),
    [
        (0xFFFFFFFF, 0xFFFFFFFF),
        (0x7FFFF024, 0x7FFFF000),
        (32036, 64000),
        (0, 0),
        (36, 0),
        (8036, 8000),
    ],
)
def test_a_whole_wav_with_a_wrong_header_is_read(tmp_path, total, data):
    path = write(tmp_path / "a.wav", sweep(1))
    expected = samples(path)
    patch(path, 4, total)
    patch(path, 40, data)
    assert probe(path) == (1, 16000, 1, "")
    np.testing.assert_array_equal(samples(path), expected)


def test_tags_after_the_samples_are_not_audio(tmp_path):
    path = write(tmp_path / "a.wav", sweep(1))
    path.write_bytes(path.read_bytes() + b"iXML" + struct.pack("<I", 4000) + b"x" * 4000)
    assert probe(path).duration == 1


@pytest.mark.parametrize("kind", ["WAV", "NIST", "AIFF", "AU", "RF64", "W64"])
@pytest.mark.parametrize("lost", [16000, 15999])
def test_a_file_cut_short_is_read_and_named(tmp_path, kind, lost):
    path = write(tmp_path / "a.wav", sweep(2), format=kind)
    path.write_bytes(path.read_bytes()[:-lost])
    np.testing.assert_allclose(samples(path), sweep(1.5), atol=1e-4)
    warning = f"{path}: may be truncated: it holds 1.50 s, which are read, but its header promises "
    assert probe(path).warning in (f"{warning}2.00 s", f"{warning}1.99 s")


@pytest.mark.parametrize("name", ["a.flac", "a.ogg", "constant.mp3", "streamable.m4a", "a.opus"])
def test_a_compressed_file_cut_short_is_read_and_named(tmp_path, name):
    path = lossy(tmp_path, name)[0] if name in LOSSY else write(tmp_path / name, sweep(30))
    whole, data = samples(path), path.read_bytes()
    path.write_bytes(data[: len(data) * 4 // 5])
    assert probe(path).warning.startswith(f"{path}: may be truncated")
    rest = samples(path)
    assert 0.4 * len(whole) < len(rest) < 0.85 * len(whole)
    assert rms(rest - whole[: len(rest)]) < 0.02


@pytest.mark.parametrize(
    ("name", "kept"), [("a.wav", 6), ("a.wav", 20), ("a.flac", 30), ("a.m4a", 9000)]
)
def test_a_file_cut_too_short_to_open_is_refused(tmp_path, name, kept):
    path = lossy(tmp_path, name)[0] if name in LOSSY else write(tmp_path / name, sweep(2))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"{name}: truncated"):
        probe(path)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a", "a.flac", "a.aac"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Notes from Tuesday\n" * 200, "not audio"),
        (np.random.default_rng(0).bytes(20000), "not audio"),
        (b"ffconcat version 1.0\nfile real.wav\n", "not audio"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not audio.*LFS"),
    ],
    ids=["empty", "text", "random", "playlist", "pointer"],
)
def test_other_files_are_named_with_the_cause(tmp_path, name, content, cause):
    write(tmp_path / "real.wav", sweep(1))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        probe(tmp_path / name)


def test_paths_that_hold_no_samples(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    write(tmp_path / "header.wav", np.zeros(0))
    write(tmp_path / "slow.wav", np.zeros(10), rate=1)
    causes = {"pipe": "not an audio", "header": "empty", "slow": "1 Hz", "gone": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.wav: .*{cause}"):
            probe(tmp_path / f"{name}.wav")


@pytest.mark.parametrize("name", ["a.wav", "a.m4a"])
def test_channels_are_mixed_or_chosen(tmp_path, name):
    left, right, path = sweep(2), sweep(2)[::-1] / 2, tmp_path / name
    both = np.stack([left, right], axis=1)
    write(path, both) if name == "a.wav" else encode(path, both, 16000, "alac")
    np.testing.assert_allclose(samples(path), (left + right) / 2, atol=1e-4)
    np.testing.assert_allclose(samples(path, channel=2), right, atol=1e-4)
    for channel in (0, 3):
        with pytest.raises(InputError, match=f"no channel {channel}: .* 1 to 2"):
            samples(path, channel=channel)


def test_opposite_phase_does_not_cancel(tmp_path):
    left = sweep(4)
    right = np.concatenate([left[:32000], -left[32000:]])
    path = write(tmp_path / "a.wav", np.stack([left, right], axis=1))
    np.testing.assert_allclose(samples(path), left, atol=1e-4)
    np.testing.assert_array_equal(samples(path, start=1.9, end=2.3), samples(path)[30400:36800])


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    values = np.array([0.5, np.nan, np.inf, -1e30, 2.0])
    path = write(tmp_path / "a.wav", values, subtype="FLOAT")
    assert samples(path).tolist() == [0.5, 0, 0, 0, 2]


def test_a_span_stops_at_the_end_but_must_hold_audio(tmp_path):
    path = write(tmp_path / "a.wav", sweep(1))
    assert len(samples(path, start=0.5, end=np.inf)) == 8000
    for start, end in [(1, 2), (2, None), (0.5, 0.5), (0.6, 0.5), (-1, 0.5), (np.nan, 1)]:
        with pytest.raises(InputError, match=r"no audio from .* lasts 1\.000 s"):
            samples(path, start=start, end=end)
