import shutil
from contextlib import closing

import pytest

from qbe_py import Index
from qbe_py.marks.file import MarksFile
from qbe_py.server.app import create_app
from qbe_py.server.library import Library
from qbe_py.server.project import Project
from support.serving import write_field


class Page:
    """Sends what the page would send, straight to the application."""

    def __init__(self, project, secret=""):
        self.project, self.client = project, create_app(project, "field", secret).test_client()

    def ask(self, method, path, **request):
        return self.client.open(
            f"/api/{path}", method=method, headers={"X-Requested-With": "qbe"}, **request
        )

    def get(self, path, **query):
        return self._answer(self.ask("GET", path, query_string=query))

    def send(self, method, path, **body):
        return self._answer(self.ask(method, path, json=body))

    def upload(self, method, path, *files, **fields):
        data = {**fields, "files": [(file.open("rb"), file.name) for file in files]}
        return self._answer(self.ask(method, path, data=data))

    def search(self, term, **options):
        """The term's hits after a search."""
        assert self.send("POST", "search", terms=[term], **options)["faults"] == []
        return self.get(f"terms/{term}")["hits"]

    def change(self, hit, **change):
        place = {key: hit[key] for key in ("source", "channel", "start", "end")}
        self.send("PATCH", f"terms/{hit['term']}/hits", **place, change=change)

    def _answer(self, response):
        """The JSON. A refusal is raised."""
        if response.status_code != 200:
            raise ValueError(response.json["fault"])
        return response.json


@pytest.fixture(scope="package")
def field(demo, tmp_path_factory):
    """A folder that tests must not change, its words, and its index."""
    folder = tmp_path_factory.mktemp("field")
    words = write_field(demo, folder)
    return folder, words, Index.build(folder, tmp_path_factory.mktemp("index"), system="light")


@pytest.fixture
def words(field):
    return field[1]


@pytest.fixture
def serve(tmp_path):
    """Gives a page on an index. All pages of a test share one marks file."""
    (tmp_path / "scratch").mkdir()
    with closing(MarksFile(tmp_path / "marks.sqlite")) as marks:

        def page(index, secret=""):
            library = Library(index.root, lambda _: index, index)
            return Page(Project(library, marks, tmp_path / "scratch", threads=1), secret)

        yield page


@pytest.fixture
def page(serve, field):
    return serve(field[2])


@pytest.fixture
def copied(field, tmp_path):
    """A copy of the recordings and their index, which a test may change."""
    shutil.copytree(field[0], tmp_path / "copy")
    shutil.copytree(field[2].path, tmp_path / "index")
    return lambda: Index.build(tmp_path / "copy", tmp_path / "index")


@pytest.fixture
def term(page, demo):
    """The id of the term `kitchen`, which has one spoken example."""
    return page.upload("POST", "files", demo / "dev/queries/kitchen.wav")["terms"][0]
