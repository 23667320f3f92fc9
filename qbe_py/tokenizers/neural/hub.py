"""Downloading from the Hugging Face hub, and the cache of what is made from the downloads."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from qbe_py.errors import InputError
from qbe_py.files import replacing
from qbe_py.tokenizers.base import contents_digest

log = logging.getLogger(__name__)


class Release(NamedTuple):
    """One revision of a model, and the size and hash of its weights."""

    name: str
    revision: str
    size: int
    sha256: str


_WHISPER_SMALL = Release(
    "openai/whisper-small",
    "973afd24965f72e36ca33b3055d56a652f456b4d",
    966_995_080,
    "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
)
PINNED = {_WHISPER_SMALL.name: _WHISPER_SMALL}
"""Models whose weights stay the same for qbe, whatever their publishers upload later."""


def cache_folder() -> Path:
    """Where Hugging Face has libraries keep what they derive from models. HF_HOME moves it."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "qbe")


@contextmanager
def only_writer(folder: Path) -> Iterator[None]:
    """Wait until no other process or thread is filling this folder of the cache."""
    import filelock

    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / ".lock"):
        yield


def cached_file(model: str, name: str, revision: str | None = None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with _explained(model):
        found = try_to_load_from_cache(model, name, revision=revision)
    return Path(found) if isinstance(found, str) else None


def downloaded_file(model: str, name: str) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    with _explained(model):
        try:
            return Path(hf_hub_download(model, name))
        except errors.RemoteEntryNotFoundError:
            return None


def pinned_files(release: Release, config: str, weights: str) -> list[Path]:
    """The paths of the two named files, which are downloaded if no cache has them."""
    names = config, weights
    shared = [cached_file(release.name, name, release.revision) for name in names]
    if all(shared):
        return list(filter(None, shared))
    folder = cache_folder() / release.name
    paths = [folder / name for name in names]
    if not all(path.is_file() for path in paths):
        by_hand = " and ".join(_url(release, name) for name in names)
        advice = f"Fetch {by_hand} on another computer, and put them in {folder}"
        with only_writer(folder), _explained(release.name, advice):
            _download(release, *paths)
    if contents_digest([folder / weights]) != release.sha256:
        raise InputError(
            f"{folder / weights}: is damaged, or is not the published file. Delete it, and run "
            "this again"
        )
    return paths


def _download(release: Release, config: Path, weights: Path) -> None:
    """Go on from where the last try stopped, which the library's own cache does not do."""
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers

    headers = build_hf_headers()
    if not config.is_file():
        with replacing(config) as scratch, scratch.open("wb") as file:
            http_get(
                _url(release, config.name), file, headers=headers, displayed_filename=config.name
            )
    if not weights.is_file():
        log.info(f"Downloading {release.name}, {release.size / 1e6:.0f} MB, to {weights.parent}")
        partial = weights.with_suffix(".incomplete")
        with partial.open("ab") as file:
            http_get(
                _url(release, weights.name),
                file,
                headers=headers,
                resume_size=file.tell(),
                expected_size=release.size,
                displayed_filename=release.name,
            )
        partial.replace(weights)


def _url(release: Release, name: str) -> str:
    from huggingface_hub import hf_hub_url

    return hf_hub_url(release.name, name, revision=release.revision)


@contextmanager
def _explained(model: str, advice: str = "") -> Iterator[None]:
    """Turn the hub's failures, whose types vary with its HTTP client, into what to do next."""
    try:
        yield
    except Exception as error:
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(".")
        advice = advice or "Fetch it on another computer, and give its folder as `model`"
        raise InputError(
            f"{model}: cannot download this encoder: {cause}. Try again when online. {advice}. "
            "Or use `--system light`, which needs no download and finds less"
        ) from error
