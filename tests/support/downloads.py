"""Published models that tests use if they can be had."""

import pytest
from huggingface_hub import snapshot_download


def require_whisper_tiny():
    try:
        snapshot_download(
            "openai/whisper-tiny", allow_patterns=["config.json", "model.safetensors"]
        )
    except OSError:
        pytest.skip("cannot download openai/whisper-tiny")
