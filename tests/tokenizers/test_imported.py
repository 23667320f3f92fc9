import struct

import kaldiio
import numpy as np
import pytest
import soundfile

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.imported import Imported

MATRIX = np.random.default_rng(0).dirichlet(np.ones(4), 200).astype(np.float32)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "streams").mkdir()
    return tmp_path / "streams"


def window(folder, name="a", file="audio/a.wav", start=0.0, duration=2.0, span=(0.0, None)):
    """An excerpt of a two-second file beside `folder`."""
    path = folder.parent / file
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.zeros(16000), 8000)
    return Excerpt(Clip(name, str(path), *span), start, duration, None, None)


def encoder(path, **settings):
    return Imported(path=path.name, **settings).resolved(path.parent).encoder({})


def write_htk(folder):
    (folder / "a.htk").write_bytes(
        struct.pack(">iihh", 200, 100000, 16, 9) + MATRIX.astype(">f4").tobytes()
    )


def write_compressed_htk(folder):
    low, high = MATRIX.min(axis=0), MATRIX.max(axis=0)
    scale, offset = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
    (folder / "a.MFC").write_bytes(
        struct.pack(">iihh", 204, 100000, 8, 9 | 0o2000)
        + np.array([scale, offset], ">f4").tobytes()
        + np.rint(scale * MATRIX - offset).astype(">i2").tobytes()
        + b"ck"
    )


def write_ark(folder, matrix=MATRIX, **options):
    kaldiio.save_ark(str(folder / "x.ark"), {"z": matrix[:9], "a": matrix}, **options)


WRITERS = {
    "npy": lambda folder: np.save(folder / "a.npy", MATRIX.astype(float)),
    "htk": write_htk,
    "compressed htk": write_compressed_htk,
    "ark": write_ark,
    "double ark": lambda folder: write_ark(folder, MATRIX.astype(float)),
    "text ark": lambda folder: write_ark(folder, text=True),
    "compressed ark": lambda folder: write_ark(folder, compression_method=3),
    "scp": lambda folder: write_ark(folder, scp=str(folder / "x.scp")),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_formats_give_whole_recordings_and_windows(folder, write):
    write(folder)
    encode = encoder(folder, distance="cosine")
    assert encode(window(folder)).dtype == np.float32
    np.testing.assert_allclose(encode(window(folder)), MATRIX, atol=1e-4)
    part = encode(window(folder, start=0.57, duration=1))
    np.testing.assert_allclose(part, MATRIX[57:157], atol=1e-4)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("size", [6, 14, 900])
def test_a_truncated_file_is_named(folder, write, size):
    write(folder)
    path = min(folder.iterdir())
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match=path.name):
        encoder(folder)(window(folder))


def test_a_list_finds_its_archive_after_a_move(folder):
    WRITERS["scp"](folder)
    moved = folder.rename(folder.with_name("moved"))
    np.testing.assert_array_equal(encoder(moved / "x.scp")(window(folder)), MATRIX)
    assert Imported(path=str(moved / "x.scp")).files() == [moved / "x.ark", moved / "x.scp"]


def test_a_span_is_cut_from_its_file_unless_it_has_its_own_matrix(folder):
    np.save(folder / "a.npy", MATRIX)
    span = window(folder, "word", start=0.5, duration=0.3, span=(0.5, 0.8))
    np.testing.assert_array_equal(encoder(folder)(span), MATRIX[50:80])
    np.save(folder / "word.npy", MATRIX[:30])
    np.testing.assert_array_equal(encoder(folder)(span), MATRIX[:30])


def test_splits_that_share_names_are_told_apart_by_their_folders(folder):
    for split, matrix in [("dev", MATRIX), ("eval", MATRIX[::-1])]:
        (folder / split).mkdir()
        np.save(folder / split / "é.npy", matrix)
    encode = encoder(folder)
    name = "e\N{COMBINING ACUTE ACCENT}"
    np.testing.assert_array_equal(encode(window(folder, name, "dev/audio/x.wav")), MATRIX)
    np.testing.assert_array_equal(encode(window(folder, name, "eval/audio/x.wav")), MATRIX[::-1])
    with pytest.raises(InputError, match="could both be"):
        encode(window(folder, name, "other/x.wav"))


def test_a_name_never_takes_the_matrix_of_its_namesake_in_another_folder(folder):
    (folder / "one").mkdir()
    np.save(folder / "one/a.npy", MATRIX[::-1])
    with pytest.raises(InputError, match="no matrix named 'two/a'"):
        encoder(folder)(window(folder, "two/a", "audio/two/a.wav"))
    np.save(folder / "a.npy", MATRIX)
    np.testing.assert_array_equal(encoder(folder)(window(folder)), MATRIX)
    nested = encoder(folder)(window(folder, "one/a", "audio/one/a.wav"))
    np.testing.assert_array_equal(nested, MATRIX[::-1])


def test_another_rate_and_missing_edge_frames(folder):
    np.save(folder / "a.npy", MATRIX[:99])
    assert Imported(path="", rate=50).frame_rate() == 50
    np.testing.assert_array_equal(
        encoder(folder, rate=50)(window(folder)), MATRIX[[*range(99), 98]]
    )


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (MATRIX[:100], "100 frames.*lasts 2.00 s"),
        (MATRIX.T, "200 dimensions"),
        (MATRIX[:, 0], r"shape \(200,\)"),
        (MATRIX * np.nan, "NaN"),
        (np.log(MATRIX), "distance: cosine"),
        (MATRIX[:, :3], "3 dimensions.*b.npy has 4"),
        (MATRIX.astype(object), "cannot be read"),
    ],
)
def test_a_wrong_matrix_is_named(folder, matrix, message):
    np.save(folder / "a.npy", matrix)
    np.save(folder / "b.npy", MATRIX)
    encode = encoder(folder)
    encode(window(folder, "b"))
    with pytest.raises(InputError, match=f"a.npy.*{message}"):
        encode(window(folder))


def test_what_is_missing_is_named(folder):
    with pytest.raises(InputError, match="nowhere is missing"):
        Imported(path="nowhere").resolved(folder).files()
    np.save(folder / "b.npy", MATRIX)
    with pytest.raises(InputError, match="no matrix named 'a'"):
        encoder(folder)(window(folder))


def test_pickles_and_commands_are_refused(folder):
    write_ark(folder, write_function="pickle")
    with pytest.raises(InputError, match="other than Kaldi matrices"):
        encoder(folder)
    (folder / "x.scp").write_text("\na cat x.ark |\n")
    with pytest.raises(InputError, match=r"x\.scp, line 2.*not run"):
        encoder(folder)
