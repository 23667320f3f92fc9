"""Archives and corpora that tests put together."""

import shutil

import numpy as np
import soundfile

from qbe_py.audio.clip import Clip
from qbe_py.matching.frames import Frames
from qbe_py.search.archive import Archive
from qbe_py.store.streams import writing
from qbe_py.tokenizers.base import Tokenizer


def write_stream(path, recordings, rate=100, first=0, silent=None, **settings):
    """`recordings` are dense (frames, dimensions), named r0, r1 and so on from `first`."""
    tokenizer = Tokenizer(**{"distance": "cosine", **settings})
    with writing(path, path.parent.name, tokenizer, rate) as writer:
        for k, dense in enumerate(recordings, first):
            flags = np.zeros(len(dense), bool) if silent is None else silent[k]
            writer.append(Frames.pack(dense, tokenizer.storage, tokenizer.keep), flags)
            writer.finish(Clip(f"r{k}", f"/audio/r{k}.wav"), len(dense) / rate)
    return path


def archive_of(folder, **streams):
    return Archive.of_streams(
        {k: [write_stream(folder / k / "0.h5", recordings)] for k, recordings in streams.items()}
    )


def copy_recordings(demo, folder, count, first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted((demo / "eval/audio").iterdir())[first : first + count]:
        shutil.copy(path, folder)
    return folder


def words_of(demo):
    """{recording: [(start, end, word)]} of the demo's eval split."""
    words = {}
    for line in (demo / "eval/words.ctm").read_text().splitlines():
        name, _, start, duration, word = line.split()
        words.setdefault(name, []).append((float(start), float(start) + float(duration), word))
    return words


def samples_of(demo, name):
    return soundfile.read(demo / f"eval/audio/{name}.wav", dtype="float32")
