"""MediaEval's Spoken Web Search 2013, as it is distributed."""

import tarfile
import tempfile
import zlib
from pathlib import Path, PurePosixPath

from qbe_py.corpora.layouts import Sws2013
from qbe_py.corpora.mediaeval import distributed
from qbe_py.corpora.split import Split, descend
from qbe_py.errors import InputError

_SCORING = "scoring_atwv_sws2013*gz"
"""The archive inside the download that holds the ground truth, beside Audio/."""


def read(corpus: Sws2013, root: Path, split: str) -> Split:
    """The ground truth is read from its archive, unless the user has unpacked that."""

    def with_truth(folder: Path) -> Split:
        return distributed(root, folder, split)._replace(all_examples=corpus.all_examples).read()

    name = f"sws2013_{split}"
    if truth := descend(root, name):
        return with_truth(truth)
    audio = descend(root, "Audio")
    if not audio or not (archives := sorted(audio.parent.glob(_SCORING))):
        raise InputError(
            f"{root}: has no folder {name}. Obtain the SWS 2013 database from Brno University of "
            "Technology (speech.fit.vutbr.cz) and unpack it there, with its Audio/, dev_queries/, "
            "eval_queries/ and scoring_atwv_sws2013_full.tgz."
        )
    with tempfile.TemporaryDirectory() as folder:
        _unpack(archives[0], name, Path(folder))
        try:
            return with_truth(Path(folder))
        except InputError as error:
            raise InputError(str(error).replace(folder, f"{archives[0]}: {name}")) from None


def _unpack(archive: Path, name: str, out: Path) -> None:
    """Copy out the files of the archive's folder of this name."""
    try:
        with tarfile.open(archive) as members:
            for member in members:
                path = PurePosixPath(member.name)
                if path.parent.name == name and (file := members.extractfile(member)):
                    (out / path.name).write_bytes(file.read())
    except (tarfile.TarError, EOFError, KeyError, zlib.error) as error:
        raise InputError(f"{archive}: damaged ({error}). Unpack the download again.") from None
