import os

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.errors import DamageError
from qbe_py.store.rows import Rows

ARRAYS = {
    "bytes": (np.arange(300).reshape(100, 3).astype(np.int8), (7, 3)),
    "floats": (np.arange(400, dtype=np.float32).reshape(100, 2, 2), None),
    "flags": (np.arange(100) % 3 == 0, (16,)),
}


def written(path):
    with h5py.File(path, "w") as file:
        for name, (array, chunks) in ARRAYS.items():
            file.create_dataset(name, data=array, chunks=chunks)
    return h5py.File(path)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return written(tmp_path_factory.mktemp("rows") / "rows.h5")


@given(
    st.sampled_from([*ARRAYS]),
    st.lists(st.tuples(st.integers(0, 100), st.integers(0, 40)), min_size=1),
)
def test_runs_are_read_as_h5py_reads_them(file, name, runs):
    starts, counts = np.array(runs).T
    expected = np.concatenate([file[name][start : start + count] for start, count in runs])
    np.testing.assert_array_equal(
        Rows(file[name]).read(starts, starts + counts), expected, strict=True
    )


def test_a_file_that_is_cut_short_while_open_is_an_error(tmp_path):
    rows = Rows(written(tmp_path / "rows.h5")["floats"])
    os.truncate(tmp_path / "rows.h5", 1000)
    with pytest.raises(DamageError, match="cut short"):
        rows.read(np.array([0]), np.array([100]))
