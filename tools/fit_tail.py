"""Fit the keys and values that stand in for the silence after a clip, for `silent_tail`.

    python tools/fit_tail.py openai/whisper-small DATA/librispeech/train/audio

Clips are encoded as Whisper was trained, followed by silence up to 30 s. Each head of each layer
then gets a few slots that change its output, for the clips' frames, as that silence did. No label
is used.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr
import torch
import transformers

from qbe_py.arrays import Floats
from qbe_py.tokenizers.neural.checkpoint import Checkpoint
from qbe_py.tokenizers.neural.spectrogram import SAMPLE_RATE, log_mel
from qbe_py.tokenizers.neural.tail import tail_path

SLOTS = 16
CLIP_SECONDS = (0.5, 0.7, 1, 3, 5)
MARGIN_SECONDS = 0.2
"""Silence on each side of a clip, so that the slots stand for silence alone and not for edges."""
STEPS = 120
LEARNING_RATE = 0.03


class Heard(NamedTuple):
    """What one layer's attention was given for one clip. Each is (heads, frames, head width)."""

    queries: torch.Tensor
    """Of the clip's frames, already scaled."""
    keys: torch.Tensor
    values: torch.Tensor

    def attended(self, frames: slice) -> tuple[torch.Tensor, torch.Tensor]:
        """The log of each query's total weight on these frames, and its mean of their values."""
        return attended(self.queries, self.keys[:, frames], self.values[:, frames])


def attended(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    scores = queries @ keys.mT
    return scores.logsumexp(dim=-1, keepdim=True), scores.softmax(dim=-1) @ values


def clips(folder: Path, rng: np.random.Generator) -> list[Floats]:
    cut = []
    for path, seconds in zip(rng.permutation(sorted(folder.iterdir())), CLIP_SECONDS, strict=False):
        samples = soxr.resample(*soundfile.read(path, dtype="float32"), SAMPLE_RATE)
        speech = samples[SAMPLE_RATE:][: int(seconds * SAMPLE_RATE)]
        cut.append(np.pad(speech, int(MARGIN_SECONDS * SAMPLE_RATE)))
    return cut


@torch.no_grad()
def listen(encoder: Any, samples: Floats) -> list[Heard]:
    """Encode a clip in a whole window, and note what each layer's attention was given."""
    config, mel = encoder.config, log_mel(samples, encoder.config.num_mel_bins)
    missing = 2 * config.max_source_positions - len(mel)
    window = np.pad(mel, ((0, missing), (0, 0)), constant_values=mel.min())
    hidden = encoder(torch.from_numpy(window).T[None], output_hidden_states=True).hidden_states
    heard = []
    for layer, x in zip(encoder.layers, hidden, strict=False):
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(x[0])
        queries, keys, values = (
            projection(normed).unflatten(1, (attention.num_heads, -1)).transpose(0, 1)
            for projection in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        heard.append(Heard(queries[:, : len(mel) // 2] * attention.scaling, keys, values))
    return heard


def fit(layer: list[Heard]) -> list[torch.Tensor]:
    """One layer's keys and values, each (SLOTS, width)."""

    def joined(parts: list[tuple[torch.Tensor, torch.Tensor]]) -> list[torch.Tensor]:
        return [torch.cat(same, dim=1) for same in zip(*parts, strict=True)]

    queries = torch.cat([clip.queries for clip in layer], dim=1)
    own_weight, own_mean = joined([c.attended(slice(c.queries.shape[1])) for c in layer])
    weight, mean = joined([c.attended(slice(c.queries.shape[1], None)) for c in layer])

    def change(weight: torch.Tensor, mean: torch.Tensor) -> torch.Tensor:
        """What more frames, of this weight and mean, add to the attention's output."""
        return torch.sigmoid(weight - own_weight) * (mean - own_mean)

    wanted = change(weight, mean)
    slots = [slot.requires_grad_() for slot in first_guess(layer[-1], queries, weight)]
    optimiser = torch.optim.Adam(slots, LEARNING_RATE)
    for _ in range(STEPS):
        optimiser.zero_grad()
        error = (change(*attended(queries, *slots)) - wanted).square().sum() / wanted.square().sum()
        error.backward()
        optimiser.step()
    print(f"unexplained share of the silence's effect: {error.item():.3f}", flush=True)
    return [slot.detach().transpose(0, 1).flatten(1) for slot in slots]


def first_guess(clip: Heard, queries: torch.Tensor, weight: torch.Tensor) -> list[torch.Tensor]:
    """Silent frames that draw much attention, with keys moved until they draw as much as all."""
    keys, values = (part[:, clip.queries.shape[1] :] for part in (clip.keys, clip.values))
    drawn = torch.multinomial((queries @ keys.mT).softmax(dim=-1).mean(dim=1), SLOTS)[..., None]
    keys, values = (part.take_along_dim(drawn, dim=1) for part in (keys, values))
    lacking = (weight - attended(queries, keys, values)[0]).mean(dim=1, keepdim=True)
    usual = queries.mean(dim=1, keepdim=True)
    return [keys + lacking * usual / usual.square().sum(dim=-1, keepdim=True), values]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", help="a Whisper checkpoint: a name on the hub, or a folder")
    parser.add_argument("audio", type=Path, help="a folder of mono recordings of speech")
    args = parser.parse_args()
    torch.manual_seed(0)
    checkpoint = Checkpoint(args.model)
    encoder = transformers.WhisperModel.from_pretrained(checkpoint.files.config.parent).encoder
    heard = [listen(encoder, clip) for clip in clips(args.audio, np.random.default_rng(0))]
    layers = [fit(list(layer)) for layer in zip(*heard, strict=True)]
    keys, values = (torch.stack(part).half().numpy() for part in zip(*layers, strict=True))
    np.savez(tail_path(checkpoint.digest()), keys=keys, values=values)


if __name__ == "__main__":
    main()
