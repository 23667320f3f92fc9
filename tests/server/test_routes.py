"""The server's side of the work. `tests/pages` drives it from a browser."""

import io
import time
import zipfile

import numpy as np
import pytest
import soundfile

from qbe_py import Index
from qbe_py.errors import InputError
from qbe_py.server.library import Library
from support.marking import tiers, write_eaf
from support.media import sweep, write
from support.serving import said_at


def heard(words, hit):
    return said_at(words, hit["recording"], hit["start"], hit["end"])


def marked(page, term):
    hits = page.get(f"terms/{term}")["hits"]
    return [
        (hit["recording"], hit["start"], hit["end"], hit["mark"]) for hit in hits if hit["mark"]
    ]


def downloaded(page, format, *files):
    made = page.upload("POST", "exports", *files, format=format)
    with page.client.get(made["address"]) as response:
        return made["name"], response.data


def test_a_search_gives_the_engines_hits(page, term, field, demo):
    expected = field[2].search(demo / "dev/queries/kitchen.wav", top=5)
    hits = page.search(term, top=5)
    assert [hit["recording"] for hit in hits] == [hit.recording for hit in expected]
    assert [hit["start"] for hit in hits] == pytest.approx([hit.start for hit in expected])
    assert [hit["score"] for hit in hits] == pytest.approx([h.score for h in expected], abs=0.01)


def test_a_second_search_keeps_the_marks_and_offers_other_hits(page, term):
    first, second, _ = page.search(term, top=3)
    page.change(first, mark="right", end=first["end"] + 0.1)
    page.change(second, mark="wrong")
    before = marked(page, term)
    hits = page.search(term, top=3)
    assert marked(page, term) == before and before[0][2] == first["end"] + 0.1
    assert [hit["mark"] for hit in hits] == ["right", "wrong", "", "", ""]


def test_marks_on_one_term_temper_the_probabilities_of_another(page, term, demo):
    [other] = page.upload("POST", "files", demo / "dev/queries/hospital.wav")["terms"]
    before = page.search(other)[0]["probability"]
    for hit in page.search(term, top=20):
        page.change(hit, mark="wrong")
    assert page.search(other)[0]["probability"] < before


def test_a_search_can_be_limited_to_a_folder(page, term):
    assert page.get("status")["parts"] == ["anna", "ben"]
    assert {hit["recording"] for hit in page.search(term, only="ben")} == {"ben/story"}
    [fault] = page.send("POST", "search", terms=[term], only="carl")["faults"]
    assert "no recording, folder or speaker fits 'carl'" in fault
    assert page.get(f"terms/{term}")["hits"]


def test_a_selection_is_an_example_and_a_confirmed_hit(page, words):
    recording, start, end, text = next(word for word in words if word.text == "magazine")
    [term] = page.send("POST", "selections", recording=recording, start=start, end=end)["terms"]
    selected, best, *_ = page.search(term)
    assert (selected["mark"], heard(words, selected), heard(words, best)) == ("right", text, text)
    assert best["start"] != pytest.approx(start, abs=0.3)
    assert page.get("terms")[0]["name"] == "word 1"


def test_a_silent_example_is_explained_and_stops_no_other_term(page, term, tmp_path):
    [silent] = page.upload("POST", "files", write(tmp_path / "hush.wav", np.zeros(9000)))["terms"]
    [fault] = page.send("POST", "search", terms=[silent, term])["faults"]
    assert "hush" in fault and "silent" in fault and str(tmp_path) not in fault
    assert [bool(own["searched"]) for own in page.get("terms")] == [True, False]


def test_marks_outlast_a_renamed_recording_and_wait_for_a_changed_one(page, term, serve, copied):
    hits = page.search(term, top=10)
    for name in ("anna/story", "ben/story"):
        page.change(next(hit for hit in hits if hit["recording"] == name), mark="right")
    before, folder = sorted(marked(page, term)), copied().root
    (folder / "anna/story.wav").rename(folder / "renamed.wav")
    original = (folder / "ben/story.wav").read_bytes()
    write(folder / "ben/story.wav", sweep(30))
    page = serve(copied())
    assert sorted(marked(page, term)) == [before[1], ("renamed", *before[0][1:])]
    faults = {hit["recording"]: hit["fault"] for hit in page.search(term) if hit["mark"]}
    assert faults["renamed"] is None and "no longer in the archive" in faults["ben/story"]
    assert downloaded(page, "eaf")[0] == "renamed.eaf"
    (folder / "ben/story.wav").write_bytes(original)
    assert not any(hit["fault"] for hit in serve(copied()).search(term))


def test_a_table_goes_out_and_comes_in_whole(page, term, tmp_path):
    first, second, *_ = page.search(term)
    page.change(first, mark="right")
    page.change(second, mark="wrong")
    page.send("PATCH", f"terms/{term}", name="=ŋ 'tembo'", spelling="/tembo/")
    before = marked(page, term)
    (tmp_path / "out.tsv").write_bytes(downloaded(page, "tsv")[1])
    page.send("PATCH", f"terms/{term}", deleted=True)
    [again] = page.upload("POST", "files", tmp_path / "out.tsv")["terms"]
    [listed] = page.get("terms")
    assert again != term and marked(page, again) == before
    assert (listed["name"], listed["spelling"], listed["examples"]) == ("=ŋ 'tembo'", "/tembo/", 1)


@pytest.mark.parametrize("cell", ["words/day 1/kitchen.wav", "kitchen", r"C:\words\kitchen.wav"])
def test_a_table_finds_the_sounds_that_came_with_it(page, demo, tmp_path, cell):
    (tmp_path / "words.csv").write_text(f"term,file\njiko,{cell}\n")
    page.upload("POST", "files", tmp_path / "words.csv", demo / "dev/queries/kitchen.wav")
    assert [(term["name"], term["examples"]) for term in page.get("terms")] == [("jiko", 1)]


def test_a_tier_gives_terms_whose_examples_are_in_the_archive(page, tmp_path, field):
    notes = write_eaf(tmp_path / "notes.eaf", "ben/story.wav", "tembo", 1, 1.5, tier="words")
    [term] = page.upload("POST", "files", notes)["terms"]
    [example] = page.get(f"terms/{term}")["examples"]
    assert (example["recording"], example["start"], example["end"]) == ("ben/story", 1, 1.5)


def test_exports(page, term, tmp_path):
    with pytest.raises(ValueError, match="Mark some hits as right first"):
        downloaded(page, "eaf")
    hit = page.search(term, only="ben")[0]
    page.change(hit, mark="right")
    expected = [(hit["start"], hit["end"], "kitchen")]
    chosen = write_eaf(tmp_path / "mine.eaf", "ben/story.wav", tier="mine")
    for format, files, name, own in [
        ("eaf", [], "story.eaf", ["speech", "gloss"]),
        ("eaf", [chosen], "mine.eaf", ["mine", "gloss"]),
        ("textgrid", [], "story.TextGrid", []),
    ]:
        given, contents = downloaded(page, format, *files)
        (out := tmp_path / f"out-{given}").write_bytes(contents)
        assert (given, list(tiers(out)), tiers(out)["qbe"]) == (name, [*own, "qbe"], expected)
    clip, listing, _ = zipfile.ZipFile(io.BytesIO(downloaded(page, "clips")[1])).namelist()
    assert clip.startswith("kitchen/1_ben_story_") and listing == "clips.tsv"


def test_sound_is_the_stretch_that_was_asked_for(page, field):
    wav = page.ask("GET", "sound", query_string={"recording": "ben/story", "from": 2, "to": 3}).data
    samples, expected = (
        soundfile.read(io.BytesIO(wav))[0],
        soundfile.read(field[0] / "ben/story.wav")[0],
    )
    assert np.corrcoef(samples, expected[32000:48000])[0, 1] > 0.9999


def test_each_channel_is_played_and_marked_on_its_own(serve, field, tmp_path, demo):
    left, right = (
        soundfile.read(field[0] / f"{name}/story.wav", 16000 * 20)[0] for name in ("anna", "ben")
    )
    audio = write(tmp_path / "stereo/talk.wav", np.stack([left, right], axis=1))
    page = serve(Index.build(audio, tmp_path / "index", system="light", channel=2))
    [term] = page.send("POST", "selections", recording="talk", start=1, end=2)["terms"]
    assert {hit["channel"] for hit in page.search(term)} == {2}
    for channel, expected in (({}, right), ({"channel": 1}, left)):
        query = {"recording": "talk", "from": 1, "to": 2, **channel}
        samples, _ = soundfile.read(io.BytesIO(page.ask("GET", "sound", query_string=query).data))
        assert np.corrcoef(samples, expected[16000:32000])[0, 1] > 0.9999


def test_a_typed_word_needs_a_language_and_can_learn_from_transcripts(page, words, field):
    with pytest.raises(ValueError, match=r"^The language in Settings must say how 'magazine'"):
        page.send("POST", "terms", word="magazine")
    saved = page.upload(
        "PUT", "settings", language="en-us", archive_transcripts="on", transcript_tier="speech"
    )
    assert saved == {"changed": True, "sentences": 2, "faults": []}
    [term] = page.send("POST", "terms", word="magazine")["terms"]
    page.send("POST", "search", terms=[term])
    assert heard(words, page.get(f"terms/{term}")["hits"][0]) == "magazine"


def test_loaded_transcripts_are_kept_unless_they_are_of_no_use(page, tmp_path):
    notes = write_eaf(tmp_path / "notes.eaf", "ben/story.wav")
    fields = {"language": "sw", "transcript_tier": "speech", "replace_transcripts": "on"}
    assert page.upload("PUT", "settings", notes, **fields)["sentences"] == 1
    with pytest.raises(ValueError, match=r"^lost\.eaf: cannot find its recording"):
        page.upload("PUT", "settings", write_eaf(tmp_path / "lost.eaf", "lost.wav"), **fields)
    assert page.get("settings")["transcripts"] == ["notes.eaf"]


def test_the_page_is_told_why_indexing_failed(page, tmp_path):
    def build(progress):
        progress("Indexing", 1, 4)
        stages.append(library.stage)
        raise InputError("the disk is full")

    stages, library = [], Library(tmp_path, build)
    page.project.library = library
    library.update()
    while (status := page.get("status"))["progress"]:
        time.sleep(0.01)
    assert stages == [("Indexing", 1, 4)]
    assert (status["ready"], status["progress"], status["fault"]) == (
        False,
        None,
        "the disk is full",
    )
