"""A tokenizer's model as an HDF5 file: one dataset an array."""

import json
from pathlib import Path

import h5py
import numpy as np

from qbe_py.errors import InputError
from qbe_py.store.container import creating, opened
from qbe_py.tokenizers.base import Model, Tokenizer
from qbe_py.tokenizers.graph import settings_of


def save_model(path: Path, tokenizer: Tokenizer, model: Model) -> None:
    with creating(path, "model") as file:
        file.attrs["settings"] = json.dumps(settings_of(tokenizer))
        for key, value in model.items():
            array = np.asarray(value)
            file[key] = array.astype(h5py.string_dtype()) if array.dtype.kind == "U" else array


def load_model(path: Path, tokenizer: Tokenizer | None = None) -> Model:
    """Given a tokenizer, refuses the model of another type."""
    model: Model = {}

    def add(key: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset):
            text = h5py.check_string_dtype(item.dtype)
            model[key] = np.array(item.asstr()[()], str) if text else np.asarray(item[()])

    with opened(path, "model") as file:
        kind = json.loads(file.attrs["settings"])["type"]
        if tokenizer and kind != (wanted := settings_of(tokenizer)["type"]):
            raise InputError(f"{path}: a model of the type {kind}, where {wanted} is needed")
        file.visititems(add)
    return model
