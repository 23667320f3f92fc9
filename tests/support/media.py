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


def hit_table(*rows):
    schema = {"query": str, "recording": str, "start": float, "end": float, "score": float}
    return pl.DataFrame(list(rows), schema, orient="row")
