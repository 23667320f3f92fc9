from pathlib import Path

import pytest

from qbe_py.audio.decode import probe
from qbe_py.cli.main import main
from qbe_py.corpora import prepare
from qbe_py.corpora.layouts import Folder
from support.layouts import write_grid, write_noise, write_text


def test_mboshi(tmp_path, monkeypatch):
    clone, lines = tmp_path / "download/mboshi-french-parallel-corpus", []
    for speaker, count in ("abiayi", 12), ("kouarata", 4), ("martial", 4):
        for name in (f"{speaker}_2015_Dico_{i}" for i in range(count)):
            for folder in "all", "train":
                write_noise(clone / "full_corpus_newsplit" / folder / f"{name}.wav")
            lines += [f"{name} 0.116 0.57 SIL", f"{name} 0.57 1.07 mbώngω", f"{name} 1.07 1.5 ngá"]
    write_text(clone / "ZRC_scoring/mboshi/mboshi.wrd", *lines)
    assert main(["prepare", "mboshi", str(clone.parent), str(tmp_path / "out")]) == 0

    names = set()
    for split in "dev", "eval":
        manifest, reference, _ = Folder().read(tmp_path / "out", split)
        names |= {clip.name for clip in manifest.recordings}
        assert reference.terms == {"q001": "mbωngω"}
        assert {row[2:] for row in reference.words.rows()} == {(0.5, 1, "mbωngω"), (1, 1.43, "nga")}
        assert probe(Path(manifest.queries[0].examples[0].path)).duration == pytest.approx(0.5)
    # Four of the other two speakers' eight recordings are kept back, to cut queries from.
    assert len(names) == 16 and sum(name.startswith("abiayi") for name in names) == 12

    # As in the real corpus, the main speaker alone would fill both splits.
    monkeypatch.setattr(prepare, "MBOSHI_RECORDINGS", 6)
    plans = prepare.plan_mboshi(clone.parent).values()
    assert all(len({u.clip.speaker for u in plan.archive}) > 1 for plan in plans)


def test_librispeech(tmp_path, capsys):
    for name in (f"{speaker}-7-{i:04}" for speaker in range(4) for i in range(3)):
        write_noise(tmp_path / "LibriSpeech/train-clean-5" / name[0] / "7" / f"{name}.flac")
        phones = [(0.5, 1, "AH0"), (1, 1.2, "sp"), (1.2, 2, "spn")]
        words = [(0.5, 1, "ABOUT"), (1.2, 2, "<unk>")]
        write_grid(tmp_path / "grids" / f"{name}.TextGrid", words=words, phones=phones)
    command = ["prepare", "librispeech", str(tmp_path / "LibriSpeech"), str(tmp_path / "out")]
    assert main(command) == 2
    assert "--alignments" in capsys.readouterr().err and not (tmp_path / "out").exists()

    command += ["--alignments", str(tmp_path / "grids")]
    assert main(command) == 0
    train, test = (Folder().read(tmp_path / "out", split) for split in ("train", "eval"))
    speakers = [{clip.speaker for clip in split.manifest.recordings} for split in (train, test)]
    assert speakers == [{"1", "3"}, {"0"}]
    assert train.phones["label"].to_list() == ["sil", "ah", "sil"] * 6
    assert test.reference.terms == {"q001": "about"}
    assert main(command) == 2
    assert "is not empty" in capsys.readouterr().err
