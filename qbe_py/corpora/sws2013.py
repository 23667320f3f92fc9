"""MediaEval's Spoken Web Search 2013, as it is distributed."""

from pathlib import Path

from qbe_py.corpora.layouts import Sws2013
from qbe_py.corpora.mediaeval import Benchmark, distributed
from qbe_py.corpora.split import Split, descend
from qbe_py.errors import InputError


def read(corpus: Sws2013, root: Path, split: str) -> Split:
    return _locate(corpus, root, split).read()


def _locate(corpus: Sws2013, root: Path, split: str) -> Benchmark:
    truth = descend(root, f"sws2013_{split}")
    if not truth:
        raise InputError(
            f"{root}: has no folder sws2013_{split}. Obtain the SWS 2013 database from Brno "
            "University of Technology (speech.fit.vutbr.cz) and unpack it there, with its Audio/, "
            "dev_queries/, eval_queries/, sws2013_dev/ and sws2013_eval/."
        )
    return distributed(root, truth, split)._replace(all_examples=corpus.all_examples)
