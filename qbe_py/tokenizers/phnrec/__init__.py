"""Phone posteriorgrams from Brno's recognisers (Wang 2013, section 4.1)."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

import msgspec
import numpy as np

from qbe_py.arrays import Bools, Floats
from qbe_py.errors import InputError
from qbe_py.features.normalisation import loud_frames, normalised
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.mixture import softmax
from qbe_py.tokenizers.phnrec.recogniser import Recogniser, model_files

SOURCE = "https://speech.fit.vutbr.cz/software/phoneme-recognizer-based-long-temporal-context"


class Phnrec(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True

    train_minutes: Positive = 30.0
    model: str
    """A model's folder, relative to the data root."""
    normalise: Literal["archive", "utterance"] = "archive"
    """Whose mean is removed from a query. Recordings always lose their own, as in phnrec."""
    temperature: Positive = 1.0

    def resolved(self, data: Path) -> "Phnrec":
        return msgspec.structs.replace(self, model=str((data / self.model).absolute()))

    def files(self) -> Sequence[Path]:
        folder = Path(self.model)
        files = model_files(folder)
        if missing := [path for path in files if not path.is_file()]:
            raise InputError(
                f"{missing[0] if folder.is_dir() else folder} is missing. It belongs to the phone "
                "recognisers of Brno University of Technology, which are licensed for research "
                f"and education only and so do not come with qbe. Download phnrec from {SOURCE} "
                f"and copy its folder {folder.name} into {folder.parent}. The other systems run "
                "without it: ask for one, as in `snakemake results/EXPERIMENT/gmm/metrics.tsv`, "
                "or add `--config only=gmm,asm`"
            )
        return files

    def recogniser(self) -> Recogniser:
        self.files()
        return Recogniser(Path(self.model))

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        """The mean spectrum of speech, and how far it lies above the mean of a whole recording."""
        recogniser = self.recogniser()

        def means(excerpt: Excerpt) -> Floats:
            levelled, speech = _levelled(recogniser.log_energies(excerpt.samples(recogniser.rate)))
            spectrum = levelled[speech].mean(axis=0)
            return np.array([spectrum, spectrum - levelled.mean(axis=0)])

        spectrum, lift = np.mean(list(ordered_map(means, excerpts, threads)), axis=0)
        return {"spectrum": spectrum, "lift": lift}

    def encoder(self, model: Model) -> Encoder:
        recogniser = self.recogniser()

        def encode(excerpt: Excerpt) -> Floats:
            energies = recogniser.log_energies(excerpt.samples(recogniser.rate))
            if recogniser.removes_mean and excerpt.is_query and self.normalise == "archive":
                energies = _as_in_a_recording(energies, model)
            elif recogniser.removes_mean:
                energies -= energies.mean(axis=0)
            logits = recogniser.logits(energies)
            # phnrec centres its first frame on 12.5 ms, which lies in a stream's second frame.
            return softmax(np.vstack([logits[:1], logits]) / self.temperature)

        return encode


def _levelled(energies: Floats) -> tuple[Floats, Bools]:
    """(frames, bands) log energies with the gain taken out, and which frames are speech."""
    speech = loud_frames(energies.mean(axis=1))
    return energies - energies[speech].mean(), speech


def _as_in_a_recording(energies: Floats, model: Model) -> Floats:
    """A word's log energies, less the mean that a whole recording around it would have had.

    The nets were trained on whole utterances with their pauses. A lone word's own mean is louder
    than theirs, and holds the word's vowels.
    """
    levelled, speech = _levelled(energies)
    archive = np.array([model["spectrum"], np.ones_like(model["spectrum"])])
    return normalised(levelled, "archive", archive, speech) + model["lift"]
