"""Films, and files that were joined or split."""

import struct

import av
import numpy as np
import pytest

from qbe_py.audio import layout, plain
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe, read
from qbe_py.audio.framing import File
from qbe_py.errors import InputError
from support.media import encode, film, sweep, write


def delay(path, start, own_start=None, channel=None):
    """Seconds by which the file, read from `start`, lags the sweep from `own_start` on."""
    heard, rate = read(Clip("clip", str(path), start, start + 0.5, channel))
    first = round(((start if own_start is None else own_start) - 0.25) * rate)
    around = sweep(8, rate)[first : first + rate]
    likeness = np.correlate(around, heard) / (heard @ heard)
    assert 0.8 < likeness.max() < 1.25
    return 0.25 - likeness.argmax() / rate


@pytest.mark.parametrize(
    ("name", "form", "codec", "rate"),
    [
        ("a.MTS", "mpegts", "ac3", 32000),
        ("a.mpg", "mpeg", "mp2", 32000),
        ("a.avi", "avi", "pcm_s16le", 16000),
        ("a.wmv", "asf", "wmav2", 16000),
        ("a.m4v", "mp4", "aac", 16000),
    ],
)
def test_the_sound_of_a_film(tmp_path, name, form, codec, rate):
    path = film(tmp_path / name, [sweep(4, rate)], rate, codec, form)
    assert probe(path) == (pytest.approx(4, abs=0.1), rate, 1, "")
    assert abs(delay(path, 0.5)) < 0.04
    assert delay(path, 3) == pytest.approx(delay(path, 0.5), abs=0.002)


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv"])
def test_times_in_a_film_count_from_its_first_picture(tmp_path, name):
    path = film(tmp_path / name, [sweep(2)], 16000, "aac", delay=1)
    assert probe(path).duration == pytest.approx(3, abs=0.07)
    assert not read(Clip("clip", str(path), end=0.9))[0].any()
    assert delay(path, 2.2, 1.2) == pytest.approx(0, abs=0.001)


def test_sound_tracks_are_channels(tmp_path):
    first, second = sweep(2)[::-1], sweep(2)
    path = film(tmp_path / "a.mov", [first, second], 16000, "pcm_s16le")
    assert probe(path).channels == 2
    assert "2 sound tracks" in probe(path).warning
    np.testing.assert_allclose(read(Clip("", str(path), channel=2))[0], second, atol=1e-4)
    np.testing.assert_allclose(read(Clip("", str(path)))[0], (first + second) / 2, atol=1e-4)


def test_a_silent_film_is_not_called_damaged(tmp_path):
    with pytest.raises(InputError, match=r"a\.mp4: not audio: it has no sound track"):
        probe(film(tmp_path / "a.mp4", [], 16000, "aac"))


def recording(path, signal, rate):
    codecs = {".mp3": "libmp3lame", ".aac": "aac", ".opus": "libopus", ".webm": "libopus"}
    if path.suffix == ".ts":
        return film(path, [signal], rate, "aac", "mpegts")
    if path.suffix in codecs:
        return encode(path, signal, rate, codecs[path.suffix])
    return write(path, signal, rate)


@pytest.mark.parametrize("kind", ["wav", "aiff", "flac", "ogg", "opus", "webm", "mp3", "aac", "ts"])
@pytest.mark.parametrize("first_rate", [16000, 24000])
def test_files_joined_end_to_end(tmp_path, caplog, kind, first_rate):
    first = recording(tmp_path / f"1.{kind}", sweep(3, first_rate)[::-1], first_rate)
    second = recording(tmp_path / f"2.{kind}", sweep(3), 16000)
    path = tmp_path / f"joined.{kind}"
    path.write_bytes(first.read_bytes() + second.read_bytes())
    # The tags and padding between two MP3s take time, in every player.
    slack = 0.2 if kind == "mp3" else 0.002
    join = probe(first).duration
    assert probe(path).duration == pytest.approx(join + probe(second).duration, abs=slack + 0.1)
    assert delay(path, join + 2, 2) == pytest.approx(delay(second, 2), abs=slack)
    whole, rate = read(Clip("", str(path)))
    span = read(Clip("", str(path), 2.5, 4))[0]
    # WebM's timestamps are rounded, so its spans may lie a millisecond off.
    assert kind == "webm" or np.std(span - whole[round(2.5 * rate) : 4 * rate]) < 0.1
    assert not probe(path).warning + caplog.text


def test_a_mono_part_of_a_stereo_file_is_on_both_channels(tmp_path):
    mono = write(tmp_path / "1.flac", sweep(1)).read_bytes()
    stereo = write(tmp_path / "2.flac", np.stack([sweep(1), 0 * sweep(1)], 1)).read_bytes()
    (tmp_path / "a.flac").write_bytes(mono + stereo)
    right = read(Clip("", str(tmp_path / "a.flac"), channel=2))[0]
    np.testing.assert_allclose(right, np.concatenate([sweep(1), 0 * sweep(1)]), atol=1e-4)


def remux(source, path, shift):
    """Copy the packets, each `shift(seconds)` later, or leave one out for None."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for packet in old.demux():
            if packet.size and (later := shift(packet.pts * packet.time_base)) is not None:
                packet.pts = packet.dts = packet.pts + round(later / packet.time_base)
                packet.stream = stream
                new.mux(packet)
    return path


@pytest.mark.parametrize("kind", ["ogg", "opus", "flac"])
def test_a_piece_of_a_split_file_starts_at_zero(tmp_path, kind):
    whole = recording(tmp_path / f"whole.{kind}", sweep(8), 16000)
    path = remux(whole, tmp_path / f"piece.{kind}", lambda time: 0 if time >= 4 else None)
    assert probe(path).duration == pytest.approx(4, abs=0.1)
    assert delay(path, 0.3, 4.3) == pytest.approx(0, abs=0.1)
    assert delay(path, 3, 7) == pytest.approx(delay(path, 0.3, 4.3), abs=0.002)


@pytest.mark.parametrize("jump", [0.001, 1])
def test_an_opus_clock_that_jumps_is_followed(tmp_path, jump):
    whole = recording(tmp_path / "whole.opus", sweep(6), 16000)
    path = remux(whole, tmp_path / "a.opus", lambda time: jump * (time > 2))
    assert probe(path) == (pytest.approx(6 + jump, abs=0.02), 16000, 1, "")
    assert len(read(Clip("", str(path)))[0]) == round(probe(path).duration * 16000)
    assert delay(path, 5 + jump, 5) == pytest.approx(0, abs=0.002)


def test_a_voice_note_with_two_last_pages(tmp_path):
    path = recording(tmp_path / "a.opus", sweep(4), 16000)
    pages = [bytearray(b"OggS" + page) for page in path.read_bytes().split(b"OggS")[1:]]
    page, checksum = pages[-3], 0
    page[5] |= 4
    for byte in page[:22] + bytes(4) + page[26:]:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = (checksum << 1 ^ 0x04C11DB7 * (checksum >> 31)) & 0xFFFFFFFF
    struct.pack_into("<I", page, 22, checksum)
    path.write_bytes(b"".join(pages))
    assert probe(path) == (4, 16000, 1, "")
    assert delay(path, 3.4) == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize("kind", ["wav", "aiff", "nist", "flac", "opus"])
def test_the_short_cut_gives_what_ffmpeg_does(tmp_path, kind):
    file = File.of(recording(tmp_path / f"a.{kind}", sweep(4), 16000))
    assert plain.measure(file) == (4, 16000, 1, "")
    starts = range(23456, 64000, 16000)
    for quick, full in zip(plain.blocks(file, starts), layout.blocks(file, starts), strict=True):
        np.testing.assert_allclose(quick[:-50], full[:-50], atol=0.05 if kind == "opus" else 0)
