"""Searches of the demo corpus by spellings, transcripts, repetitions and wordlists."""

import logging

import pytest
import soundfile

import qbe_py as qbe
from qbe_py.cli.main import main
from qbe_py.encoding.pipeline import Pipeline
from support.archives import words_of
from support.takes import RATE, recorded, said, wordlist

ENGLISH = {"language": "en-us", "threads": 1}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("kept")


@pytest.fixture(autouse=True)
def private_cache(cache, monkeypatch):
    """One for all these tests, so that the speakers are calibrated once."""
    monkeypatch.setenv("QBE_CACHE", str(cache))


@pytest.fixture(scope="module")
def found(demo):
    words = words_of(demo)

    def found(results, query=None):
        """The word under each of the four best hits."""
        hits = [hit for hit in results if query in (None, hit.query)][:4]
        middles = [(hit.recording, (hit.start + hit.end) / 2) for hit in hits]
        return {next(w for _, end, w in words[name] if at < end) for name, at in middles}

    return found


@pytest.fixture(scope="module")
def sentences(demo, tmp_path_factory):
    """Thirty sentences, less those that hold "hospital". The volcano is spelled as it is not."""
    rows = [
        f"{name}\t{' '.join(word for *_, word in words)}.".replace("volcano", "Fólkenu")
        for name, words in sorted(words_of(demo).items())[:30]
        if all(word != "hospital" for *_, word in words)
    ]
    path = tmp_path_factory.mktemp("transcripts") / "sentences.tsv"
    path.write_text("\n".join(["recording\tsentence", *rows]))
    return path


def test_a_typed_word_is_found_by_spelling_ipa_or_respelling(index, found):
    text = ["Umbrella", "/ˈmægəzin/", "xadow"]
    results = index.search(text=text, respellings={"x": "sh"}, **ENGLISH)
    assert [found(results, term) for term in text] == [{"umbrella"}, {"magazine"}, {"shadow"}]


def test_the_command_takes_text_tables_and_files_in_any_order(index, demo, tmp_path, capsys):
    (tmp_path / "terms.csv").write_text("term\nwindow\nокно\n")
    words = ["--text", "banana", "--top", "1", str(tmp_path / "terms.csv"), "--language", "en"]
    assert main(["search", str(index.path), *words]) == 1
    out, err = capsys.readouterr()
    assert [line.split()[0] for line in out.splitlines()[1:]] == ["window", "banana"]
    assert "'окно'" in err and "--language ru" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a QUERY"),
        (["--text", "dog"], "--language must say"),
        (["--text", "dog", "--language", "klingonese"], "no voice for the language"),
        (["--text", "dog", "--transcripts", "s.eaf"], "transcripts need a language"),
        (["--text", "dog", "--language", "en", "--transcripts", "s.eaf"], "no such file"),
    ],
)
def test_a_slip_is_reported_before_indexing(demo, capsys, words, message):
    assert main(["search", str(demo / "dev/audio"), *words]) == 2
    assert message in capsys.readouterr().err


def test_spelling_joins_sound_unless_it_is_a_name_or_a_gloss(index, demo, found, caplog):
    file = demo / "eval/queries/banana.wav"

    def scores(term, **options):
        results = index.search({term: file}, top=5, **options)
        assert found(results) == {"banana"}
        return results.table["score"].to_list()

    alone = scores("banana")
    assert scores("banana", **ENGLISH) != alone and not caplog.text
    for term, warning in {
        "q001": "names",
        "fruit": "not spelled as",
        "плод": "sound alone",
    }.items():
        assert scores(term, **ENGLISH) == alone and warning in caplog.text
        caplog.clear()


def test_transcripts_give_real_examples_and_are_learned_once(
    index, sentences, found, caplog, monkeypatch
):
    encode = Pipeline.encode

    def only_queries(self, window, names, is_query=False, audio=None):
        assert is_query, "the archive's frames are stored"
        return encode(self, window, names, is_query, audio)

    monkeypatch.setattr(Pipeline, "encode", only_queries)
    caplog.set_level(logging.INFO)
    text = ["folkenu", "hospital"]
    first = index.search(text=text, transcripts=sentences, **ENGLISH)
    assert [found(first, term) for term in text] == [{"volcano"}, {"hospital"}]
    assert "Learning" in caplog.text and "'folkenu' has" in caplog.text
    assert "'hospital' has" not in caplog.text
    caplog.clear()
    again = index.search(text=text, transcripts=[str(sentences)], **ENGLISH)
    assert again.table.equals(first.table) and "Learning" not in caplog.text


def test_sentences_given_as_queries_point_to_transcripts(index, sentences, tmp_path, caplog):
    lines = sentences.read_text().replace("sentence", "text").splitlines()
    (tmp_path / "two.tsv").write_text("\n".join(lines[:3]))
    index.search(tmp_path / "two.tsv", top=1)
    assert "--transcripts" in caplog.text


def test_a_word_said_twice_is_found_as_one(index, found):
    samples, _ = recorded(1, said("hospital"), 0.7, said("hospital", 140, 40), 1)
    results = index.search(qbe.Audio(samples, RATE))
    assert found(results) == {"hospital"} and results[0].end - results[0].start < 0.9


def test_a_wordlist_gives_a_query_for_each_entry(index, found, tmp_path):
    words = ["telephone", "umbrella", "magazine"]
    soundfile.write(path := tmp_path / "list.wav", wordlist(words)[0], RATE)
    numbered = index.search(path)
    assert [found(numbered, query.name) for query in numbered.queries] == [{w} for w in words]
    named = index.search(path, words=words, **ENGLISH).queries
    assert [(q.spelling, len(q.examples)) for q in named] == [*zip(words, (2, 1, 3), strict=True)]


def test_a_bad_example_is_named_and_its_term_goes_on(index, demo):
    file, faults = demo / "eval/queries/banana.wav", []
    results = index.search({"fruit": [f"{file}@0.2-0.25", file]}, on_fault=faults.append)
    assert len(results.queries[0].examples) == 1
    assert "'fruit'" in str(faults[0]) and "from 0.2 to 0.25 s" in str(faults[0])
