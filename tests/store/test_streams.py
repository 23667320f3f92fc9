import json

import h5py
import numpy as np
import pytest

from qbe_py.audio.clip import Clip
from qbe_py.cli.main import main
from qbe_py.errors import InputError
from qbe_py.matching.frames import Frames
from qbe_py.store.models import load_model, save_model
from qbe_py.store.streams import StreamFile, copy_clips, writing
from qbe_py.tokenizers.base import Tokenizer
from qbe_py.tokenizers.gmm import Gmm
from qbe_py.tokenizers.mfcc import Mfcc
from support.archives import write_stream

RECORDINGS = [np.random.default_rng(n).dirichlet(np.full(300, 0.01), n) for n in (5, 1, 40)]


@pytest.fixture
def sparse(tmp_path):
    return write_stream(tmp_path / "gmm/0.h5", RECORDINGS, distance="log_inner", storage="sparse")


def test_a_stream_reads_in_plain_h5py_as_the_docs_say(sparse):
    with h5py.File(sparse) as file:
        assert (file.attrs["format"], file.attrs["rate"]) == ("qbe-stream", 100)
        assert json.loads(file.attrs["settings"])["keep"] == 32
        k = list(file["clips/name"].asstr()).index("r2")
        rows = slice(*file["clips/offset"][k : k + 2])
        dense = np.zeros((rows.stop - rows.start, file.attrs["dimensions"]))
        np.put_along_axis(dense, file["indices"][rows], file["values"][rows], axis=1)
    np.testing.assert_allclose(dense, RECORDINGS[2], atol=1e-4)


def test_int8_keeps_directions():
    dense = np.random.default_rng(0).normal(size=(20, 64)) * np.logspace(-9, 9, 20)[:, None]
    unit = dense / np.linalg.norm(dense, axis=1, keepdims=True)
    np.testing.assert_allclose(Frames.pack(dense, "int8").dense(), unit, atol=0.003)


def test_a_discarded_clip_leaves_no_frames(tmp_path):
    clips = [Clip("a", "/caf\udce9.wav", 1.5, 2.5, 2, "ann"), None, Clip("ɛ", "/ɛ.wav")]
    with writing(tmp_path / "0.h5", "x", Tokenizer(), 100) as writer:
        for clip, dense in zip(clips, RECORDINGS, strict=True):
            writer.append(Frames.pack(dense), np.zeros(len(dense), bool))
            writer.finish(clip, 1.0) if clip else writer.discard()
    file = StreamFile(tmp_path / "0.h5")
    assert file.clips == clips[::2]
    np.testing.assert_allclose(file.frames(5, 45).dense(), RECORDINGS[2], atol=1e-7)


def test_copying_some_clips(sparse, tmp_path):
    copy_clips([(sparse, 0), (sparse, 2)], tmp_path / "copy.h5")
    copy, old = StreamFile(tmp_path / "copy.h5"), StreamFile(sparse)
    assert [clip.name for clip in copy.clips] == ["r0", "r2"]
    np.testing.assert_array_equal(copy.frames(5, 45).dense(), old.frames(6, 46).dense())


def test_a_failed_write_leaves_the_old_file(sparse):
    before = sparse.read_bytes()
    with pytest.raises(KeyboardInterrupt), writing(sparse, "x", Tokenizer(), 100):
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in sparse.parent.iterdir()] == [before]


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused_by_name(sparse, share):
    sparse.write_bytes(sparse.read_bytes()[: int(share * sparse.stat().st_size)])
    with pytest.raises(InputError, match=r"0\.h5: damaged"):
        StreamFile(sparse)


def test_a_newer_format_is_refused(sparse):
    with h5py.File(sparse, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match="newer qbe"):
        StreamFile(sparse)


def test_models_keep_numbers_and_text(tmp_path):
    model = {"a/b": np.arange(3.0), "names": np.array(["ɛ", "sil"]), "one": np.asarray(2)}
    save_model(tmp_path / "m.h5", Gmm(), model)
    np.testing.assert_equal(load_model(tmp_path / "m.h5", Gmm()), model)
    with pytest.raises(InputError, match="type gmm, where mfcc"):
        load_model(tmp_path / "m.h5", Mfcc())


def test_inspect_summarises_and_plots(sparse, tmp_path, capsys):
    assert (
        main(["inspect", str(sparse), "--recording", "r2", "--plot", str(tmp_path / "p.png")]) == 0
    )
    assert "3 clips, 0.5 s: r0, r1, r2" in capsys.readouterr().out
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    assert (
        main(["inspect", str(sparse), "--recording", "r7", "--plot", str(tmp_path / "p.png")]) == 2
    )
    assert "no recording r7" in capsys.readouterr().err
