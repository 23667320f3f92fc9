"""python -m benchmarks [--data DIR] [CASE ...]: writes results/benchmarks.tsv."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import exports, interfaces, large, models, scoring, search, serving
from benchmarks.timing import Row, command, row
from benchmarks.workspace import Workspace

OUT = Path("results/benchmarks.tsv")


def score(workspace: Workspace) -> Iterator[Row]:
    places = (workspace.data / "quesst2015-dev", workspace.data.parent / "oracles/quesst2015-dev")
    if not (truth := next(filter(Path.is_dir, places), None)):
        print(f"No case `score`: put QUESST 2015's ECF, term list and RTTM in {places[0]}")
        return
    with TemporaryDirectory() as folder:
        for form, arguments in scoring.write_trials(truth, Path(folder)).items():
            elapsed, peak = command(["score", *arguments])
            yield row("score" if form == "tsv" else f"score/{form}", elapsed, peak_mb=peak)


USUAL = {
    **{name: partial(search.run, name) for name in search.CASES},
    "gmm-train": models.gmm_train,
    "svm-predict": models.svm_predict,
    "encode": models.encode,
    "score": score,
    "serve": serving.run,
    "export": exports.run,
    "search-large": large.run,
}
CASES = {
    **USUAL,
    "interfaces": interfaces.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument(
        "cases", nargs="*", help=f"of {', '.join(CASES)}; by default all but the last"
    )
    args = parser.parse_args()
    if unknown := set(args.cases) - CASES.keys():
        parser.error(f"no case {min(unknown)}")
    workspace = Workspace(args.data)
    rows = pl.read_csv(OUT, separator="\t").to_dicts() if args.cases and OUT.exists() else []
    for name in args.cases or USUAL:
        rows = [old for old in rows if old["case"].partition("/")[0] != name]
        for new in CASES[name](workspace):
            print(
                *(f"{key}={value}" for key, value in new.items() if value is not None), flush=True
            )
            rows.append(new)
            pl.DataFrame(rows, infer_schema_length=None).write_csv(OUT, separator="\t")


if __name__ == "__main__":
    main()
