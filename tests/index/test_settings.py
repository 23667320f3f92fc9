"""Search settings are the config's, and tokenizers and their weights are the index's."""

import shutil

import pytest
import soundfile

from qbe_py import Index, InputError
from qbe_py.tokenizers.student import Student


def config(folder, text):
    (folder / "config.yaml").write_text(text)
    return folder / "config.yaml"


def top_score(index, demo):
    return index.search(min((demo / "eval/queries").iterdir()), top=1)[0].score


PLAIN = "{streams: [student-adapted, student-hubs], normalise: none}"


def test_new_search_settings_apply_at_once_and_encode_nothing(audio, demo, tmp_path, encoded):
    first = Index.build(audio, system="light")
    own = config(tmp_path, f"systems: {{plain: {PLAIN}, light: {{crop: 0}}}}")
    plain = Index.build(audio, system="plain", config=own)
    assert top_score(plain, demo) < 0 < top_score(first, demo)
    uncropped = Index.build(audio, system="light", config=own)
    assert top_score(uncropped, demo) != top_score(first, demo)
    assert top_score(Index(first.path), demo) == top_score(first, demo)
    Index.build(audio, system="plain", config=own)
    assert Index.build(audio).system == "light"
    assert first.path == plain.path == uncropped.path and len(encoded) == 8


def test_a_system_that_no_config_has_is_searched_as_it_was_built(audio, demo, tmp_path):
    own = config(tmp_path, f"systems: {{plain: {PLAIN}}}")
    built = Index.build(audio, tmp_path / "index", system="plain", config=own)
    assert top_score(Index(built.path), demo) == top_score(built, demo) < 0


def test_other_tokenizers_need_another_index(audio, tmp_path):
    usual = Index.build(audio, system="light")
    own = config(tmp_path, "tokenizers: {student-adapted: {dimensions: 32}}")
    with pytest.raises(InputError, match="tokenizers are not those"):
        Index(usual.path, config=own)
    assert Index.build(audio, system="light", config=own).path != usual.path


def test_swapped_weights_are_refused_until_the_index_is_rebuilt(audio, demo, encoded, monkeypatch):
    monkeypatch.setattr(Student, "weights_digest", lambda self: "one")
    folder = Index.build(audio, system="light").path
    monkeypatch.setattr(Student, "weights_digest", lambda self: "another")
    with pytest.raises(InputError, match=r"weights of the tokenizer student .*qbe index"):
        top_score(Index(folder), demo)
    assert top_score(Index.build(audio, system="light"), demo) > 0 and len(encoded) == 16


def test_the_cache_follows_a_folder_that_was_renamed(audio, encoded):
    Index.build(audio, system="light")
    index = Index.build(shutil.move(audio, audio.with_name("renamed")), system="light")
    assert (index.summary.unchanged, len(encoded)) == (8, 8)


def test_the_cache_follows_a_copy_and_still_has_the_first_folder(audio, demo, encoded):
    Index.build(audio, system="light")
    copy = shutil.copytree(audio, audio.with_name("copy"))
    assert Index.build(copy, system="light").root == copy
    min(copy.iterdir()).unlink()
    assert len(Index.build(copy, system="light").recordings) == 7
    # The first folder is away, as on a disk that is not plugged in, when a third is searched.
    away = audio.rename(audio.with_name("away"))
    assert (
        len(Index.build(shutil.copytree(away, audio.with_name("third")), system="light").recordings)
        == 8
    )
    assert top_score(Index.build(away.rename(audio), system="light"), demo) > 0
    assert len(encoded) == 8


def test_the_cache_tells_folders_apart_that_only_look_alike(audio):
    Index.build(audio, system="light")
    other = audio.rename(audio.with_name("other"))
    for path in other.iterdir():
        samples, rate = soundfile.read(path)
        soundfile.write(path, samples[::-1], rate)
    assert Index.build(other, system="light").summary.added == 8


def test_a_cached_light_index_is_used_with_a_word(audio, encoded, caplog):
    Index.build(audio, system="light")
    with caplog.at_level("INFO", "qbe_py"):
        assert Index.build(audio).system == "light"
    assert "--system neural" in caplog.text and len(encoded) == 8
