from dataclasses import replace

import numpy as np
import pytest
import soundfile

from qbe_py.errors import InputError
from qbe_py.tokenizers.phnrec import Phnrec
from qbe_py.tokenizers.phnrec.net import read_net
from support.excerpts import excerpt
from support.phnrec import plain_posteriors, write_model
from support.vowels import whispered

ENGLISH = "phnrec/PHN_EN_TIMIT_LCRC_N500"


def encoder(folder, **settings):
    tokenizer = Phnrec(model=folder.name, **settings).resolved(folder.parent)
    archive = [excerpt(np.pad(whispered(seed, 2), 2000), 8000) for seed in range(3)]
    return tokenizer.encoder(tokenizer.fit(archive, 1))


@pytest.mark.parametrize("language", ["cz", "hu", "ru", "en"])
def test_posteriors_match_the_original_program(shared, language):
    (folder,) = (shared / "data/phnrec").glob(f"PHN_{language.upper()}_*")
    oracles = shared / "oracles/phnrec"
    clip = excerpt(*soundfile.read(oracles / f"clip-{16000 if language == 'en' else 8000}.wav"))
    expected = np.fromfile(oracles / f"{language}.htk", ">f4", offset=12)
    np.testing.assert_allclose(encoder(folder)(clip)[1:].ravel(), expected, atol=1e-4)


def test_brnos_text_weights_equal_their_binary_form(shared):
    text = read_net(
        [shared / "oracles/phnrec/en-text" / f"band0.{x}" for x in ("weights", "norms")]
    )
    np.testing.assert_equal(
        vars(text), vars(read_net([shared / "data" / ENGLISH / "weights/band0.nbin"]))
    )


@pytest.mark.parametrize(("text", "seconds"), [(False, 5.3), (True, 0.1)])
def test_posteriors_match_a_plain_forward_pass(tmp_path, text, seconds):
    nets = write_model(tmp_path, text=text)
    samples = np.pad(whispered(0, seconds), (300, 0))
    posteriors = encoder(tmp_path)(excerpt(samples, 8000))
    assert posteriors.dtype == np.float32
    np.testing.assert_allclose(posteriors[1:], plain_posteriors(nets, samples), atol=1e-3)


def test_a_query_looks_as_it_does_inside_a_recording(tmp_path):
    write_model(tmp_path)
    recording = np.pad(whispered(7, 2), 2000)
    inside = encoder(tmp_path)(excerpt(recording, 8000))[60:90]
    query = excerpt(recording[3200:8800] / 4, 8000, is_query=True)
    adapted = encoder(tmp_path)(query)
    original = encoder(tmp_path, normalise="utterance")(query)
    np.testing.assert_array_equal(original, encoder(tmp_path)(replace(query, is_query=False)))
    assert abs(adapted[20:50] - inside).sum() < abs(original[20:50] - inside).sum() / 3


@pytest.mark.parametrize("length", [0, 3, 1000])
@pytest.mark.parametrize("is_query", [False, True])
def test_tiny_and_silent_clips(tmp_path, length, is_query):
    write_model(tmp_path)
    posteriors = encoder(tmp_path)(excerpt(np.zeros(length), is_query=is_query))
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, rtol=1e-5)


def test_a_missing_model_says_what_to_do(tmp_path):
    with pytest.raises(InputError) as caught:
        Phnrec(model=ENGLISH).resolved(tmp_path).files()
    for part in (str(tmp_path / ENGLISH), "speech.fit.vutbr.cz", "research", "only=gmm,asm"):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    "name",
    [
        "config",
        "windows/band1.window",
        "weights/merger.nbin",
        "weights/band0.weights",
        "norms/band0.norms",
    ],
)
@pytest.mark.parametrize("share", [None, 0, 0.5])
def test_a_missing_or_truncated_file_is_named(tmp_path, name, share):
    write_model(tmp_path, text="nbin" not in name)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    if share is not None:
        (tmp_path / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=name.split(".")[0]):
        encoder(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("LCRC", "3BT", "system=LCRC"), ("nbanks=5", "nbanks=6", "not of the same model")],
)
def test_another_kind_of_model_is_refused(tmp_path, old, new, message):
    write_model(tmp_path)
    (tmp_path / "config").write_text((tmp_path / "config").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        encoder(tmp_path)
