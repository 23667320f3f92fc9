"""Made-up labelled speech, and a coding tree small enough to follow by hand."""

import numpy as np

from qbe_py.tokenizers.excerpt import Phone
from support.excerpts import excerpt

TREE = """\
+silence: sil
-silence:
  +high -low: i
  -high +low: a
  -high -low:
    +back: o
    -back: e
"""
PHONE_MAP = """\
classes:
  sil: [sil, sp]
  i: i
  a: a
  o: o
  e: e
ignore: [ai]
"""
CLASSES = ["sil", "i", "a", "o", "e"]
PHONE_FRAMES = 12


def language(folder, tree=TREE, phone_map=PHONE_MAP):
    """Write the two files, and give the settings that name them."""
    (folder / "tree.yaml").write_text(tree, encoding="utf-8")
    (folder / "phones.yaml").write_text(phone_map, encoding="utf-8")
    return {"tree": str(folder / "tree.yaml"), "phone_map": str(folder / "phones.yaml")}


def spoken(labels, seed=0, **fields):
    """An excerpt whose 13 cepstra scatter about one point for each label."""
    means = [np.random.default_rng(list(label.encode())).normal(size=13) for label in labels]
    frames = np.repeat(means, PHONE_FRAMES, axis=0)
    frames += 0.5 * np.random.default_rng(seed).normal(size=frames.shape)
    edges = np.arange(len(labels) + 1) * PHONE_FRAMES / 100
    phones = list(map(Phone, edges, edges[1:], labels))
    return excerpt(streams={"mfcc-13": frames.astype(np.float32)}, phones=phones, **fields)


def corpus(labels=CLASSES, speakers=5):
    rng = np.random.default_rng(0)
    return [
        spoken(rng.permutation(list(labels) * 5).tolist(), n, name=f"r{n}", speaker=f"s{n}")
        for n in range(speakers)
    ]


def fitted_parts(tokenizer, excerpts):
    return {
        f"{part}/{key}": array
        for part in tokenizer.parts()
        for key, array in tokenizer.fit(excerpts, 1, part).items()
    }


def middles(stream):
    """The middle frame of each phone of `spoken`."""
    return stream[PHONE_FRAMES // 2 :: PHONE_FRAMES]
