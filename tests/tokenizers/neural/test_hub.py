"""Downloading a pinned release, from a stand-in for the hub on loopback."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from qbe_py.errors import InputError
from qbe_py.tokenizers.neural import Neural, hub, onnx_backend
from support.whisper import own_caches, write_whisper  # noqa: F401

NAME, REVISION = "someone/whisper", "a" * 40
WHISPER = Neural(model=NAME, layers=(1,))


class Handler(BaseHTTPRequestHandler):
    """Serves `server.folder`, and breaks off after `server.budget` bytes of weights."""

    def do_GET(self):
        server, name = self.server, self.path.removeprefix(f"/{NAME}/resolve/{REVISION}/")
        if server.budget == 0:
            self.send_error(403)
            return
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        body = (server.folder / name).read_bytes()[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if name == "model.safetensors":
            body, server.budget = body[: server.budget], server.budget and 0
            server.sent += len(body)
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.folder, server.budget, server.sent = write_whisper(tmp_path / "published"), None, 0
    weights = (server.folder / "model.safetensors").read_bytes()
    server.size = len(weights)
    release = hub.Release(NAME, REVISION, len(weights), hashlib.sha256(weights).hexdigest())
    monkeypatch.setitem(hub.PINNED, NAME, release)
    template = (
        f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
    )
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 1000)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_says_its_size_and_goes_on_where_it_broke_off(server, caplog):
    server.budget = 50_000
    with caplog.at_level("INFO", "qbe_py"), pytest.raises(InputError, match="cannot download"):
        WHISPER.encoder({})
    assert f"Downloading {NAME}, 0 MB" in caplog.text
    server.budget = None
    WHISPER.encoder({})
    assert server.sent == server.size


def test_once_built_the_graph_needs_neither_the_hub_nor_the_checkpoint(server):
    WHISPER.encoder({})
    shutil.rmtree(hub.cache_folder() / NAME)
    onnx_backend._shared_session.cache_clear()
    server.budget = 0
    assert callable(WHISPER.encoder({}))
    assert WHISPER.weights_digest() == hub.PINNED[NAME].sha256


def test_with_no_network_the_message_gives_steps_that_work(server, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="--system light") as raised:
        WHISPER.encoder({})
    folder = hub.cache_folder() / NAME
    assert f"{REVISION}/model.safetensors on another computer" in str(raised.value)
    assert f"put them in {folder}" in str(raised.value)
    shutil.copytree(server.folder, folder, dirs_exist_ok=True)
    WHISPER.encoder({})
    assert server.sent == 0


def test_other_bytes_than_the_published_ones_are_refused(server):
    (server.folder / "model.safetensors").write_bytes(bytes(server.size))
    with pytest.raises(InputError, match="is damaged, or is not the published file"):
        WHISPER.encoder({})
