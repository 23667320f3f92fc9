from collections import Counter

import numpy as np

from qbe_py.audio.decode import read
from qbe_py.corpora.demo import synthesise
from qbe_py.corpora.layouts import Folder


def test_the_same_bytes_every_time(demo, tmp_path):
    synthesise(tmp_path)
    files = [file.relative_to(demo) for file in demo.rglob("*.*")]
    assert len(files) > 100
    assert all((demo / file).read_bytes() == (tmp_path / file).read_bytes() for file in files)


def test_splits_differ_in_voices_and_terms_and_say_they_are_synthetic(demo):
    splits = [Folder().read(demo, split) for split in ("dev", "eval")]
    voices = [{clip.speaker for clip in split.manifest.recordings} for split in splits]
    assert len(voices[0] | voices[1]) == 12
    assert len({term for split in splits for term in split.reference.terms.values()}) == 24
    for _, reference, phones in splits:
        assert reference.synthetic
        assert 180 < reference.excerpts["end"].sum() < 240
        counts = Counter(reference.words["label"])
        assert {counts[term] for term in reference.terms.values()} == {6}
        assert phones["label"].n_unique() == 40


def test_labels_fit_the_audio(demo):
    manifest, reference, phones = Folder().read(demo, "eval")
    levels = {"sil": [], "aa": []}
    for clip in manifest.recordings:
        samples, rate = read(clip)
        own = phones.filter(recording=clip.name)
        assert own["start"].to_list() == [0, *own["end"][:-1]]
        for _, _, start, end, label in own.iter_rows():
            levels.get(label, []).append(samples[int(start * rate) : int(end * rate)].std())
    assert np.median(levels["aa"]) > 10 * np.median(levels["sil"])
    name, _, start, end, _ = reference.words.filter(label="kitchen").row(0)
    spelled = [p[4] for p in phones.filter(recording=name).rows() if start <= p[2] < end]
    assert spelled == ["k", "ih", "ch", "ah", "n"]
