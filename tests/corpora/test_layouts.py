import shutil
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from qbe_py.audio.decode import probe
from qbe_py.corpora.layouts import Folder, Mediaeval, Quesst14, Sws2013, Timit, parse_corpus
from qbe_py.errors import InputError
from support import layouts


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layout": "kaldi"}, "no layout 'kaldi'"),
        ({"layout": "timit", "sede": 1}, "sede"),
        ({"layout": "mediaeval", "splits": {"dev": {"efc": "x"}}}, "efc"),
        ({"speaker_pattern": "("}, "not a regular expression"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        parse_corpus(settings)


@pytest.mark.parametrize(
    "layout", ["folder", "mediaeval", "sws2013", "quesst14", "timit", "recordings"]
)
def test_missing_data_says_what_to_put_where(tmp_path, layout):
    with pytest.raises(InputError, match=r"absent.*([Pp]ut|unpack).* there"):
        parse_corpus({"layout": layout}).read(tmp_path / "absent", "eval")


def test_mediaeval(demo, tmp_path):
    layouts.write_mediaeval(tmp_path, demo)
    manifest, reference, _ = Mediaeval().read(tmp_path, "eval")
    source = Folder().read(demo, "eval").reference
    assert reference.words.drop("subtype", "speaker").equals(source.words) and reference.synthetic
    assert list(reference.terms.values()) == list(source.terms.values())
    assert [clip.name for clip in manifest.recordings] == source.excerpts["recording"].to_list()
    assert {(clip.start, clip.end) for clip in manifest.recordings} == {(0, None)}
    assert manifest.queries[0].examples[0].path == str(tmp_path / "eval/queries/eval_001.wav")


def test_mediaeval_excerpts_and_channels_in_other_places(tmp_path):
    excerpts = [("a", 1, 0.5, 1.0), ("a", 1, 1.5, 2.0), ("a", 2, 0.0, 2.0)]
    layouts.write_lists(tmp_path / "x", excerpts, {"a": "dog"}, [("a", 2, 0, 1, "dog")])
    layouts.write_noise(tmp_path / "Audio/a.WAV", channels=2)
    query = layouts.write_noise(tmp_path / "spoken/a.wav")
    places = {"ecf": "x.ecf.xml", "terms": "x.tlist.xml", "rttm": "x.rttm", "audio": "."}
    corpus = parse_corpus({"layout": "mediaeval", "splits": {"dev": places | {"queries": "."}}})
    manifest, reference, _ = corpus.read(tmp_path, "dev")
    spans = [(clip.name, clip.channel, clip.start, clip.end) for clip in manifest.recordings]
    assert spans == [("a", 1, 0.5, 1.0), ("a", 1, 1.5, None), ("a", 2, 0, None)]
    assert reference.excerpts.drop("halved").rows() == excerpts
    assert manifest.queries[0].examples[0].path == str(query)
    layouts.write_noise(tmp_path / "Audio/a.WAV")
    with pytest.raises(InputError, match="has no channel 2"):
        corpus.read(tmp_path, "dev")
    layouts.write_noise(tmp_path / "Audio/a.WAV", channels=2)
    query.unlink()
    with pytest.raises(InputError, match="no audio is named 'a'"):
        corpus.read(tmp_path, "dev")


def test_sws2013(demo, tmp_path):
    layouts.write_sws2013(tmp_path / "sws2013Database_dev_eval", demo)
    basic, reference, _ = Sws2013().read(tmp_path, "dev")
    extended = Sws2013(all_examples=True).read(tmp_path, "dev").manifest
    assert len(basic.recordings) == 144
    assert [len(query.examples) for query in basic.queries] == [1] * 12
    assert [len(query.examples) for query in extended.queries] == [2, 1] * 6
    assert Counter(reference.words["label"]) == dict.fromkeys(reference.terms.values(), 12)


def test_quesst14(demo, tmp_path):
    layouts.write_quesst14(tmp_path / "quesst14Database", demo)
    manifest, reference, _ = Quesst14().read(tmp_path, "eval")
    names = [query.name for query in manifest.queries]
    assert reference.kinds == {"T1": names[0::3], "T2": names[1::3], "T3": names[2::3]}
    subset, reference, _ = Quesst14(languages=("nnenglish",)).read(tmp_path, "eval")
    assert subset.recordings == manifest.recordings[::2]
    assert list(reference.terms) == [query.name for query in subset.queries] == names[::2]
    assert reference.excerpts["recording"].to_list() == [clip.name for clip in subset.recordings]
    assert reference.kinds["T1"] == names[::6]
    with pytest.raises(InputError, match=r"nothing is in 'english'.*nnenglish"):
        Quesst14(languages=("english",)).read(tmp_path, "eval")


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_timit(demo, tmp_path, case):
    layouts.write_timit(tmp_path / "TIMIT", demo, case)
    train = Timit().read(tmp_path, "train")
    assert len(train.manifest.recordings) == 72 and not train.manifest.queries
    assert len({clip.speaker for clip in train.manifest.recordings}) == 6
    assert {"h#", "tcl", "t"} < set(train.phones["label"])

    manifest, reference, _ = Timit().read(tmp_path, "eval")
    # Nouns occur only six times, and the other frequent words have one syllable.
    assert " ".join(reference.terms) == (
        "another behind beside beyond every gathered our shouted under vanished waited"
    )
    names = {clip.path: clip.name for clip in manifest.recordings}
    for query in manifest.queries:
        [clip] = query.examples
        assert (names[clip.path], 1, clip.start, clip.end, query.name) in reference.words.rows()
        assert probe(Path(clip.path)).rate == 16000
    assert Timit(terms=("Kitchen",)).read(tmp_path, "eval").reference.terms == {
        "kitchen": "kitchen"
    }

    Path(clip.path).with_suffix(case(".wrd")).unlink()
    with pytest.raises(InputError, match=r"has no \.WRD"):
        Timit().read(tmp_path, "eval")


def test_sws2013s_truth_is_read_from_the_archive_inside_the_download(demo, tmp_path):
    root = tmp_path / "sws2013Database_dev_eval"
    layouts.write_sws2013(root, demo)
    unpacked = Sws2013().read(tmp_path, "eval")
    archive = root / "scoring_atwv_sws2013_full.tgz"
    with tarfile.open(archive, "w:gz") as members:
        for folder in (root / "sws2013_dev", root / "sws2013_eval"):
            members.add(folder, f"scoring_atwv_sws2013/{folder.name}")
            shutil.rmtree(folder)
    packed = Sws2013().read(tmp_path, "eval")
    assert packed.manifest == unpacked.manifest
    assert packed.reference.json() == unpacked.reference.json()
    archive.write_bytes(archive.read_bytes()[:300])
    with pytest.raises(InputError, match=r"full\.tgz: damaged"):
        Sws2013().read(tmp_path, "eval")
