import shutil

import pytest

from qbe_py import Index
from qbe_py.cli.main import main
from qbe_py.cli.run import with_profiles
from qbe_py.config import WORKFLOW
from support.workflow import snakemake


@pytest.mark.parametrize("words", [["--profile", "slurm"], ["--profile=slurm"]])
def test_a_packaged_profile_is_found_however_it_is_given(words):
    slurm = str(WORKFLOW / "workflow/profiles/slurm")
    assert with_profiles([*words, "slurm"]) == ["--profile", slurm, "slurm"]
    assert with_profiles(["--profile=my/own"]) == ["--profile", "my/own"]


def test_a_config_that_is_not_yaml_is_named_with_its_line(tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text("systems:\n\tmine: {}")
    assert main(["run", "--configfile", str(tmp_path / "mine.yaml")]) == 2
    assert 'mine.yaml", line 2' in capsys.readouterr().err


def test_an_unreadable_recording_is_named_and_the_rest_are_indexed(demo, tmp_path):
    audio = tmp_path / "audio"
    audio.mkdir()
    good = [shutil.copy(path, audio) for path in sorted((demo / "eval/audio").iterdir())[:3]]
    (audio / "broken.wav").write_bytes(b"RIFF and nothing more")
    archive = {"corpus": {"layout": "recordings", "root": str(audio)}, "dev": None}
    target = "results/archive/seg-mfcc/index"
    message = snakemake(tmp_path, target, experiments={"archive": archive})
    assert message.count("broken.wav") == 1
    assert len(Index(tmp_path / target).recordings) == len(good)
