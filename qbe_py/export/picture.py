"""Saving a figure in the format that its file's name asks for."""

from pathlib import Path

from matplotlib.figure import Figure

from qbe_py.errors import InputError
from qbe_py.files import replacing


def save_figure(figure: Figure, out: Path) -> None:
    if (kind := out.suffix[1:].lower()) not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{out}: name a picture, ending in .png, .pdf or .svg")
    with replacing(out) as scratch:
        figure.savefig(scratch, format=kind, dpi=150)
