import pytest

from qbe_py.corpora.layouts import Folder, parse_corpus
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from support.layouts import write_grid, write_noise, write_text


@pytest.fixture
def root(tmp_path):
    for name in "audio/ann-1", "audio/day/bo-2", "queries/q1", "queries/q2":
        write_noise(tmp_path / "eval" / f"{name}.wav")
    write_text(tmp_path / "eval/queries.tsv", "query\tterm", "q1\tdog", "q2\tDog")
    write_text(tmp_path / "eval/words.ctm", "ann-1 A 0 1 dog", "BO-2.wav 1 1 1 cat")
    return tmp_path


def test_a_split(root):
    manifest, reference, phones = Folder().read(root, "eval")
    assert [clip.name for clip in manifest.recordings] == ["ann-1", "day/bo-2"]
    assert [q.examples[0].path for q in manifest.queries] == [
        str(root / f"eval/queries/q{i}.wav") for i in (1, 2)
    ]
    assert reference.terms == {"q1": "dog", "q2": "Dog"}
    assert reference.words.rows() == [("ann-1", 1, 0, 1, "dog"), ("day/bo-2", 1, 1, 2, "cat")]
    assert reference.excerpts.rows() == [("ann-1", 1, 0, 2), ("day/bo-2", 1, 0, 2)]
    assert phones is None and not reference.synthetic


def test_reference_survives_saving(root):
    reference = Folder().read(root, "eval").reference
    (root / "reference.json").write_bytes(reference.json())
    loaded = Reference.load(root / "reference.json")
    assert loaded.words.equals(reference.words) and loaded.excerpts.equals(reference.excerpts)
    assert loaded.terms == reference.terms


def test_merge_examples_and_root(root):
    corpus = parse_corpus({"merge_examples": True, "root": str(root)})
    manifest, reference, _ = corpus.read(root / "elsewhere", "eval")
    assert [(q.name, len(q.examples)) for q in manifest.queries] == [("dog", 2)]
    assert reference.terms == {"dog": "dog"}


def test_speakers_by_pattern_then_table(root):
    write_text(root / "eval/speakers.csv", "File;Speaker", "ann-1.wav;Anna")
    recordings = Folder(speaker_pattern=r"(\w+)-").read(root, "eval").manifest.recordings
    assert [clip.speaker for clip in recordings] == ["Anna", "bo"]
    with pytest.raises(InputError, match=r"ann-1\.wav: speaker_pattern"):
        Folder(speaker_pattern="_").read(root, "eval")


def test_a_training_split_needs_no_queries(tmp_path):
    write_noise(tmp_path / "train/audio/a.wav")
    write_text(tmp_path / "train/phones.ctm", "a 1 0 2 sil")
    manifest, reference, phones = Folder().read(tmp_path, "train")
    assert not manifest.queries and reference.words.is_empty()
    assert phones.rows() == [("a", 1, 0, 2, "sil")]


def test_a_flat_folder_with_textgrids_beside_the_audio(tmp_path):
    for name in "a", "b", "loose":
        write_noise(tmp_path / f"{name}.wav")
    write_grid(tmp_path / "a.TextGrid", words=[(0, 1, "dog")], segments=[(0, 1, "d")])
    write_grid(tmp_path / "b.TextGrid", words=[], segments=[])
    write_text(tmp_path / "queries.csv", "word,file", "dog,loose.wav", "dog,a.wav@0-1")
    manifest, reference, phones = Folder(phone_tier="segments").read(tmp_path, "eval")
    assert [clip.name for clip in manifest.recordings] == ["a", "b"]
    assert reference.terms == {"loose": "dog", "a@0-1": "dog"}
    assert [*reference.words["label"], *phones["label"]] == ["dog", "d"]
    with pytest.raises(InputError, match="dev: null"):
        Folder().read(tmp_path, "dev")
    (tmp_path / "b.TextGrid").unlink()
    with pytest.raises(InputError, match="nothing labels the recording 'b'"):
        Folder().read(tmp_path, "eval")


def test_a_folder_of_queries_needs_no_table(root):
    (root / "eval/queries.tsv").unlink()
    write_noise(root / "eval/queries/cat/ann.wav")
    assert Folder().read(root, "eval").reference.terms == {"cat/ann": "cat", "q1": "q1", "q2": "q2"}


def test_queries_and_phones_stay_out_of_a_flat_folders_recordings_and_words(tmp_path):
    write_noise(tmp_path / "a.wav")
    write_noise(tmp_path / "queries/dog.wav")
    write_text(tmp_path / "truth.ctm", "a 1 0 1 dog")
    write_text(tmp_path / "phones.ctm", "a 1 0 1 d")
    manifest, reference, _ = Folder().read(tmp_path / "queries" / "..", "eval")
    assert [clip.name for clip in manifest.recordings] == ["a"]
    assert reference.words["label"].to_list() == ["dog"]


def test_a_channel_takes_its_own_labels(tmp_path):
    write_noise(tmp_path / "audio/a.wav", channels=2)
    write_text(tmp_path / "words.ctm", "a A 0 1 left", "a B 0 1 right")
    manifest, reference, _ = Folder(channel=2).read(tmp_path, "eval")
    assert manifest.recordings[0].channel == 2
    assert reference.words.rows() == [("a", 2, 0, 1, "right")]
    assert Folder().read(tmp_path, "eval").reference.words["channel"].to_list() == [1, 1]


@pytest.mark.parametrize(
    ("file", "lines", "message"),
    [
        ("words.ctm", ["ann-1 1 0 1 dog", "bo2 1 0 1 dog"], r"'day/bo-2'.*labels 'bo2'"),
        ("queries.tsv", ["query,term", "q1,dog", "q1,cat"], "2 rows are the query 'q1'"),
        ("queries.tsv", ["query,term", "q3,dog"], "line 2: 'dog': no file or recording 'q3'"),
        ("queries.tsv", ["query,term", "ann-1,dog"], "is a whole recording"),
    ],
)
def test_faults(root, file, lines, message):
    write_text(root / "eval" / file, *lines)
    with pytest.raises(InputError, match=message):
        Folder().read(root, "eval")


def test_recordings_layout(root):
    manifest, reference, _ = parse_corpus({"layout": "recordings"}).read(root / "eval/audio", "x")
    assert len(manifest.recordings) == 2
    assert not manifest.queries and reference.words.is_empty()


def test_real_corpus(shared):
    corpus = Folder(speaker_pattern=r"^\d+")
    manifest, _, phones = corpus.read(shared / "data/librispeech", "eval")
    assert (len(manifest.recordings), len(manifest.queries)) == (337, 50)
    assert len({clip.speaker for clip in manifest.recordings}) == 7
    assert phones["label"].n_unique() == 40
