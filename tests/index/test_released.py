"""Indexes that released versions wrote."""

import json
import os
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
import soundfile

from qbe_py import Index, InputError
from qbe_py.index.recipe import Choice, Recipe
from qbe_py.index.summary import Summary
from support.downloads import require_whisper_tiny

RELEASED = Path(__file__).parents[1] / "released"
WITH_AUDIO = sorted(path.name for path in RELEASED.glob("index-*-*"))


def copied(name, tmp_path):
    if name.endswith("neural"):
        require_whisper_tiny()
    return shutil.copytree(RELEASED / name, tmp_path / "index")


def assert_hits_as_released(name, folder):
    """With the search settings of the index's own day."""
    fields = json.loads((RELEASED / name / "index.json").read_text())
    config = folder.with_name("then.json")
    config.write_text(json.dumps({"systems": {"then": fields.get("recipe", fields)["system"]}}))
    index = Index(folder, "then", config) if name.endswith(("light", "neural")) else Index(folder)
    results = index.search(RELEASED / "query.flac", top=2, only="eval-*")
    rows = [line.split("\t") for line in (folder / "hits.tsv").read_text().splitlines()[1:3]]
    assert [hit.recording for hit in results] == [row[1] for row in rows]
    expected = [[float(cell) for cell in row[2:5]] for row in rows]
    np.testing.assert_allclose([hit[2:5] for hit in results], expected, atol=0.021)


@pytest.mark.parametrize("name", ["index-1", *WITH_AUDIO])
def test_it_gives_the_hits_that_it_gave_without_its_recordings(name, tmp_path):
    folder = copied(name, tmp_path)
    assert_hits_as_released(name, folder)
    assert Index(folder).search(RELEASED / "query.flac")[0].recording in (
        "eval-f2-03",
        "eval-f2-09",
    )
    assert (folder / "index.json").read_bytes() == (RELEASED / name / "index.json").read_bytes()


@pytest.mark.parametrize("name", WITH_AUDIO)
def test_it_takes_a_new_file_and_encodes_it_as_it_did_the_old(name, tmp_path, encoded):
    folder, audio = copied(name, tmp_path), shutil.copytree(RELEASED / "audio", tmp_path / "audio")
    opened = Index(folder)
    soundfile.write(audio / "new.wav", *soundfile.read(audio / "eval-f2-03.flac"))
    index = Index.build(audio, folder)
    assert (index.summary, encoded) == (Summary(added=1, unchanged=3), ["new"])
    assert_hits_as_released(name, folder)
    archive = index._archive
    places = archive.whole(np.array([index.recordings.number(k) for k in ("eval-f2-03", "new")]))
    old, new = (next(iter(archive.frames_at(place).values())).dense() for place in places)
    # `neural` was then run by torch, and now in int8.
    assert (old * new).sum(axis=1).mean() > (0.98 if name.endswith("neural") else 0.9999)
    (audio / "eval-f2-15.flac").unlink()
    Index.build(audio, folder)
    assert {hit.recording for hit in opened.search(RELEASED / "query.flac", top="all")} == {
        *opened.recordings
    }


def edited(tmp_path, change):
    """A released index with its recordings beside it, and its catalog changed by a function."""
    folder, audio = copied("index-1-light", tmp_path), tmp_path / "audio"
    shutil.copytree(RELEASED / "audio", audio)
    fields = json.loads((folder / "index.json").read_text()) | {"audio": str(audio)}
    change(fields)
    (folder / "index.json").write_text(json.dumps(fields))
    return folder, audio


def as_the_workflows(fields):
    fields["learned_from"] = None
    for entry in fields["shards"]["0"]:
        entry.update(digest="", modified_ns=0)


@pytest.mark.parametrize("place", ["audio", "elsewhere"])
def test_the_workflows_recordings_may_be_copied_without_their_dates(tmp_path, encoded, place):
    folder, audio = edited(tmp_path, as_the_workflows)
    Index(folder).check_unchanged("eval-f2-03")
    index = Index.build(audio.rename(tmp_path / place), folder)
    assert (index.summary, encoded) == (Summary(unchanged=3), [])


def test_one_of_the_workflows_recordings_with_a_new_date_has_changed(tmp_path, encoded):
    folder, audio = edited(tmp_path, as_the_workflows)
    for path in sorted(audio.iterdir())[1:]:
        os.utime(path, (0, 0))
    with pytest.raises(InputError, match="has changed"):
        Index(folder).check_unchanged("eval-f2-03")
    assert Index.build(audio, folder).summary == Summary(changed=1, unchanged=2)


def test_one_that_was_killed_is_resumed(tmp_path, encoded):
    folder, audio = edited(tmp_path, lambda fields: fields.update(complete=False))
    with pytest.raises(InputError, match="has not finished"):
        Index(folder)
    shutil.copy(RELEASED / "query.flac", audio)
    assert (Index.build(folder, folder).summary, encoded) == (
        Summary(added=1, unchanged=3),
        ["query"],
    )


def test_the_rescorer_allows_for_the_first_releases_whisper_and_for_no_other_stream():
    def shift(name):
        fields = json.loads((RELEASED / name / "index.json").read_text())
        recipe, _ = Choice().applied_to(msgspec.convert(fields, Recipe), RELEASED / name)
        return recipe.system.rescorer, recipe.system.merit_shift

    assert shift("index-1-neural") == ("neural", 1.3)
    assert shift("index-1-light") == ("light", 0)
