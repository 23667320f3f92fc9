"""Audio files in the formats that people have, and hits to export."""

import av
import numpy as np
import polars as pl
import soundfile


def sweep(seconds, rate=16000):
    """A warble that never repeats within a test, so that a shift of one sample shows."""
    time = np.arange(round(seconds * rate)) / rate
    phase = 700 * time + 40 * np.sin(2.3 * time) + 90 * np.sin(0.71 * time)
    return (0.4 * np.sin(2 * np.pi * phase)).astype(np.float32)


def write(path, samples, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def encode(path, samples, rate, codec, options=None, quality=None):
    """Write through FFmpeg. `quality` asks for a variable bit rate."""
    planes = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    layout = "mono" if len(planes) == 1 else "stereo"
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        if quality is not None:
            stream.codec_context.qscale = True
            stream.codec_context.options = {"global_quality": str(118 * quality)}
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.rate, frame.pts = rate, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def film(path, tracks, rate, codec, form=None, delay=0):
    """A small picture, and a mono sound track for each of `tracks`, `delay` seconds after it."""
    with av.open(str(path), "w", form) as container:
        picture = container.add_stream("mpeg2video" if "mpeg" in (form or "") else "mpeg4", 25)
        picture.codec_context.width = picture.codec_context.height = 16
        sounds = [container.add_stream(codec, rate, layout="mono", bit_rate=64000) for _ in tracks]
        for _ in range(round(25 * (delay + len(tracks[0]) / rate)) if tracks else 5):
            container.mux(picture.encode(av.VideoFrame(16, 16)))
        container.mux(picture.encode())
        for sound, samples in zip(sounds, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "fltp", "mono")
            frame.rate, frame.pts = rate, delay * rate
            container.mux([*sound.encode(frame), *sound.encode()])
    return path


def hit_table(*rows):
    schema = {"query": str, "recording": str, "start": float, "end": float, "score": float}
    return pl.DataFrame(list(rows), schema, orient="row")


def write_shorten(path, samples, rate=8000):
    """NIST SPHERE as the LDC ships it: 16-bit mono, as Rice-coded differences in blocks of 256."""

    def rice(value, width):
        return "0" * (value >> width) + "1" + format(value % 2**width, f"0{width}b")

    header = [rice(9, 2) + rice(value, 9) for value in (5, 1, 256, 0, 0, 0)]
    differences = np.diff(np.round(samples * 32768).astype(int), prepend=0).reshape(-1, 256)
    blocks = [
        rice(1, 2) + rice(12, 3) + "".join(rice(2 * d if d >= 0 else -2 * d - 1, 13) for d in block)
        for block in differences.tolist()
    ]
    bits = "".join([*header, *blocks, rice(4, 2)])
    bits += "0" * (-len(bits) % 32)
    fields = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_rate -i {rate}\nsample_n_bytes -i 2\n"
        f"sample_count -i {len(samples)}\nsample_byte_format -s2 01\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    path.write_bytes(
        fields.encode().ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)
    )
    return path
