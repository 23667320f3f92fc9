"""python -m tools.rescorer --data DIR: trains the rescorers that ship with qbe.

It also writes a rescorer without each language, by which benchmarks.accuracy judges the method.
Indexes and searches are kept in the work folder: delete those that a change has outdated.
"""

import argparse
import pickle
from pathlib import Path

import msgspec

from qbe_py import Index
from qbe_py.parallel import available_cores, single_threaded_blas
from qbe_py.search.rescorer import SHIPPED, Rescorer
from tools.rescorer.fitting import fit
from tools.rescorer.material import TRAINING_SPLITS, Split, clean_audio, field_audio
from tools.rescorer.terms import terms_of
from tools.rescorer.trials import Trial, Trials

EVEN_SCORES = {"neural": 0.65, "light": 0.75}
"""About the similarity at which each system's hits are as often right as wrong."""


def trials_of(system: str, split: Split, data: Path, work: Path, threads: int) -> list[Trial]:
    """The trials in the split's clean archive and in its field archive."""
    trials = []
    for suffix, audio in (("", clean_audio), ("-field", field_audio)):
        name = f"{system}-{split.path.replace('/', '-')}{suffix}"
        folder, kept = work / "indexes" / name, work / f"{name}.pickle"
        if not kept.exists():
            print(f"Searching {name}", flush=True)
            if not folder.exists():
                Index.build(audio(split, data, work), folder, system=system, threads=threads)
            index = Index(folder)
            with single_threaded_blas():
                made = Trials(index, terms_of(split, data, index), split.voice, threads).run()
            kept.write_bytes(pickle.dumps(made))
        trials += pickle.loads(kept.read_bytes())
    return trials


def save(rescorer: Rescorer, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(rescorer), indent=1) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("results/rescorer"))
    parser.add_argument("--systems", nargs="+", choices=EVEN_SCORES, default=list(EVEN_SCORES))
    parser.add_argument("--threads", type=int, default=available_cores())
    args = parser.parse_args()
    for system in args.systems:
        trials = {
            split: trials_of(system, split, args.data, args.work, args.threads)
            for split in TRAINING_SPLITS
        }
        for language in (None, *sorted({split.language for split in TRAINING_SPLITS})):
            seen = [t for split, own in trials.items() if split.language != language for t in own]
            path = args.work / f"{system}-without-{language}.json"
            save(fit(seen, EVEN_SCORES[system]), path if language else SHIPPED / f"{system}.json")


if __name__ == "__main__":
    main()
