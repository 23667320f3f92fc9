"""Each family of encoders, held to what transformers gives."""

import numpy as np
import pytest

from qbe_py.errors import InputError
from qbe_py.tokenizers import neural
from qbe_py.tokenizers.neural import Neural
from support.excerpts import excerpt
from support.whisper import own_caches  # noqa: F401

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "conv_dim": [16] * 7,
    "num_conv_pos_embeddings": 16,
}
LARGE_STYLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}
WHISPER = {
    "d_model": 32,
    "encoder_layers": 4,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "max_source_positions": 300,
}
FAMILIES = {
    "wav2vec2": ("Wav2Vec2ForCTC", SMALL),
    "xls-r": ("Wav2Vec2ForPreTraining", SMALL | LARGE_STYLE),
    "hubert": ("HubertModel", SMALL),
    "wavlm": ("WavLMModel", SMALL),
    "wavlm-large": ("WavLMModel", SMALL | LARGE_STYLE),
    "whisper": ("WhisperForConditionalGeneration", WHISPER),
    "whisper-bare": ("WhisperModel", WHISPER | {"num_mel_bins": 128}),
}
SAMPLES = np.random.default_rng(0).normal(0, 0.05, 6 * 16000).astype(np.float32)


@pytest.fixture(scope="module", params=FAMILIES)
def checkpoint(request, tmp_path_factory):
    name, settings = FAMILIES[request.param]
    kind, folder = getattr(transformers, name), tmp_path_factory.mktemp(request.param)
    torch.manual_seed(0)
    model = kind(kind.config_class(**settings)).eval()
    model.save_pretrained(folder)
    return str(folder), model.base_model


@pytest.mark.parametrize("on_torch", [False, True])
def test_layers_are_those_of_the_whole_model(checkpoint, on_torch, monkeypatch):
    monkeypatch.setattr(neural, "_has_gpu", lambda: on_torch)
    folder, model = checkpoint
    if model.config.model_type == "whisper":
        extractor = transformers.WhisperFeatureExtractor(model.config.num_mel_bins, chunk_length=6)
        model, samples = model.encoder, SAMPLES * 0.05 / SAMPLES.std()
    else:
        extractor, samples = transformers.Wav2Vec2FeatureExtractor(), SAMPLES
    with torch.no_grad():
        inputs = extractor(samples, sampling_rate=16000, return_tensors="pt")
        hidden = model(**inputs, output_hidden_states=True).hidden_states
    tokenizer = Neural(model=folder, layers=(3, 1), padding_seconds=0, precision="float32")
    ours = tokenizer.encoder({})(excerpt(SAMPLES / 10))
    np.testing.assert_allclose(ours[:299], torch.cat([hidden[3], hidden[1]], 2)[0, :299], atol=5e-3)


@pytest.mark.parametrize(
    ("samples", "frames"), [(SAMPLES[:30], 1), (np.zeros(8000), 25), (np.tile(SAMPLES, 3), 900)]
)
@pytest.mark.parametrize("padding", [0, 0.2])
def test_any_length_gives_its_frames(checkpoint, samples, frames, padding):
    encoded = Neural(model=checkpoint[0], layers=(2,), padding_seconds=padding).encoder({})(
        excerpt(samples)
    )
    assert encoded.shape == (frames, 32) and np.isfinite(encoded).all()


def test_a_layer_that_is_not_there_is_refused(checkpoint):
    with pytest.raises(InputError, match="has 4 layers, so no layer 5"):
        Neural(model=checkpoint[0], layers=(5,)).encoder({})


def test_only_other_families_than_whisper_need_the_extra(checkpoint, monkeypatch):
    monkeypatch.setattr(neural, "installed", lambda: False)
    tokenizer = Neural(model=checkpoint[0], layers=(1,))
    if checkpoint[1].config.model_type == "whisper":
        assert tokenizer.encoder({})(excerpt(SAMPLES)).shape == (300, 32)
    else:
        with pytest.raises(InputError, match=r"\[neural\]"):
            tokenizer.encoder({})
