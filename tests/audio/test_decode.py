import os
import struct

import av
import numpy as np
import pytest

from qbe_py.audio import decode
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import blocks, probe, read
from qbe_py.errors import InputError
from support.media import encode, sweep, write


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
    assert len(whole) == round(probe(path).duration * rate) == 6 * rate
    assert rms(whole - sweep(6, rate)) < 0.02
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
def test_a_long_file_is_read_in_any_order_and_again_once_replaced(tmp_path, monkeypatch, name):
    monkeypatch.setattr("qbe_py.audio.ffmpeg._LONG", 1)
    path, rate = lossy(tmp_path, name)
    whole = samples(path)
    for start in (5, 2, 0, 4):
        expected = whole[start * rate : (start + 1) * rate]
        np.testing.assert_allclose(samples(path, start=start, end=start + 1), expected, atol=5e-3)
    lossy(tmp_path, name, seconds=2)
    assert probe(path).duration == 2


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv"])
def test_times_in_a_film_count_from_its_first_picture(tmp_path, name):
    with av.open(str(tmp_path / name), "w") as film:
        picture = film.add_stream("mpeg4", 10, width=16, height=16)
        sound = film.add_stream("aac", 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(sweep(2)[None], "fltp", "mono")
        frame.rate, frame.pts = 16000, 16000
        for _ in range(40):
            film.mux(picture.encode(av.VideoFrame(16, 16)))
        film.mux([*picture.encode(), *sound.encode(frame), *sound.encode()])
    assert probe(tmp_path / name).duration == pytest.approx(3, abs=0.07)
    assert not samples(tmp_path / name, end=0.9).any()
    assert rms(samples(tmp_path / name, start=2.2, end=2.7) - sweep(2)[19200:27200]) < 0.02


def test_damage_in_an_m4a_does_not_move_what_follows(tmp_path):
    path, rate = lossy(tmp_path, "streamable.m4a")
    whole, data = samples(path), bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = b"\x55" * 2000
    path.write_bytes(data)
    np.testing.assert_allclose(samples(path)[5 * rate :], whole[5 * rate :], atol=5e-3)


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


@pytest.mark.parametrize("kind", ["WAV", "NIST", "AIFF"])
def test_a_cut_between_samples_is_read_and_named(tmp_path, kind):
    path = write(tmp_path / "a.wav", sweep(2), format=kind)
    path.write_bytes(path.read_bytes()[:-16000])
    assert len(samples(path)) == 24000
    assert probe(path).warning == (
        f"{path}: may be truncated: it holds 1.50 s, which are read, but its header promises 2.00 s"
    )


@pytest.mark.parametrize("kept", [6, 20, 44, 1001])
def test_a_wav_that_was_certainly_cut_is_refused(tmp_path, kept):
    path = write(tmp_path / "a.wav", sweep(1))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"a\.wav: truncated"):
        probe(path)


@pytest.mark.parametrize("name", ["a.flac", "a.ogg", *LOSSY])
def test_a_truncated_compressed_file_is_refused(tmp_path, name):
    path = lossy(tmp_path, name, 2)[0] if name in LOSSY else write(tmp_path / name, sweep(2))
    data = path.read_bytes()
    for kept in (30, len(data) * 2 // 3):
        path.write_bytes(data[:kept])
        with pytest.raises(InputError, match=f"{name}: truncated"):
            probe(path)


SHORTEN = b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a", "a.flac", "a.aac"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Notes from Tuesday\n" * 200, "not audio"),
        (np.random.default_rng(0).bytes(20000), "not audio"),
        (b"ffconcat version 1.0\nfile real.wav\n", "not audio"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not audio.*LFS"),
        (SHORTEN.ljust(2000), "SPHERE.*shorten.*sph2pipe"),
    ],
    ids=["empty", "text", "random", "playlist", "pointer", "shorten"],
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


def test_joined_ogg_files_are_not_half_read(tmp_path):
    parts = [write(tmp_path / f"{n}.ogg", sweep(1)).read_bytes() for n in range(2)]
    (tmp_path / "a.ogg").write_bytes(b"".join(parts))
    with pytest.raises(InputError, match="several Ogg streams"):
        probe(tmp_path / "a.ogg")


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
