"""The app's own controls, on one running server. Each test has a term of its own."""

import functools
import http.server
import signal
import threading

import pytest

from qbe_py import Index
from support.browsers import drag, marks, press
from support.serving import Server, write_field

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

OWN = {"X-Requested-With": "qbe"}
HOSTILE = "<img src=x onerror=alert(1)> مَرْحَبًا"


@pytest.fixture(scope="module")
def index(demo, tmp_path_factory):
    write_field(demo, folder := tmp_path_factory.mktemp("field"))
    return Index.build(folder, tmp_path_factory.mktemp("index"), system="light").path


@pytest.fixture(scope="module")
def server(index):
    server = Server().start(index)
    yield server
    assert server.stop(signal.SIGTERM) == 0


def opened(window, server, term):
    page = window.new_page()
    page.goto(server.address)
    page.locator("#terms").get_by_text(term, exact=True).click()
    expect(page.locator("#term-name")).to_have_text(term)
    settle(page)
    return page


def settle(page):
    page.locator("#review:not(.searching) .hit").first.wait_for()


def saving(page):
    return page.expect_response(lambda response: response.request.method == "PATCH")


@pytest.fixture
def page(window, server, demo, request):
    """Shows the hits of a new term."""
    file = {"name": "a.wav", "mimeType": "audio/wav"}
    file["buffer"] = (demo / "dev/queries/kitchen.wav").read_bytes()
    form = {"files": file, "name": request.node.name}
    window.request.post(f"{server.address}api/files", headers=OWN, multipart=form)
    return opened(window, server, request.node.name)


def test_searching_again_offers_what_is_left_to_do(page):
    press(page, "yn")
    with page.expect_response("**/search"):
        page.get_by_role("button", name="Search again").click()
    expect(page.locator("[data-view=unmarked]")).to_have_attribute("aria-pressed", "true")
    assert marks(page) and not any(marks(page))
    page.locator("[data-view=right]").click()
    assert marks(page) == ["right"]


def test_hits_can_be_limited_to_a_folder(page):
    page.get_by_label("Search in").fill("ben")
    with page.expect_response("**/search"):
        page.keyboard.press("Enter")
    settle(page)
    assert set(page.locator(".hit .recording").all_text_contents()) == {"ben/story"}


def test_two_tabs_see_each_others_marks(page, window, server, request):
    other = opened(window, server, request.node.name)
    press(page, "y")
    other.locator(".hit").nth(2).get_by_text("Wrong").click()
    for tab in (page, other):
        expect(tab.locator(".hit").nth(0)).to_have_attribute("data-mark", "right")
        expect(tab.locator(".hit").nth(2)).to_have_attribute("data-mark", "wrong")


def test_a_hit_is_confirmed_in_its_recording_with_new_edges(page):
    before = page.locator(".hit .place").first.inner_text()
    page.keyboard.press("Enter")
    page.locator("#timeline img[src]").wait_for()
    end = float(page.get_by_label("To, in seconds").input_value())
    drag(page, page.locator("#timeline").get_by_role("slider", name="End"), 65)
    assert float(page.get_by_label("To, in seconds").input_value()) == pytest.approx(
        end + 0.5, abs=0.02
    )
    with saving(page):
        page.get_by_role("button", name="Mark as").click()
    after = page.locator(".hit .place").first.inner_text()
    page.reload()
    settle(page)
    assert marks(page)[0] == "right"
    assert page.locator(".hit .place").first.inner_text() == after != before


def test_a_term_is_renamed_as_text_and_deleted_and_brought_back(page):
    press(page, "y")
    page.get_by_label("Edit this term").click()
    page.locator("#term").get_by_label("Name").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("#term-name")).to_have_text(HOSTILE)
    page.once("dialog", lambda question: question.accept())
    page.get_by_label("Edit this term").click()
    page.get_by_role("button", name="Delete term").click()
    expect(page.locator("#terms")).not_to_contain_text(HOSTILE)
    page.locator("#toast").get_by_text("Undo").click()
    expect(page.locator("#term-name")).to_have_text(HOSTILE)
    assert marks(page)[0] == "right"


def test_a_mark_that_does_not_reach_the_server_is_taken_back(page):
    page.route("**/hits", lambda route: route.abort())
    press(page, "y")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    assert not any(marks(page))


def test_a_phone_has_everything_in_reach(page):
    page.set_viewport_size({"width": 360, "height": 640})
    for control in ("#typed", "#ask [data-ask=files]", "#show-export", "#search-again", "#drawer"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)
    page.get_by_label("Open in its recording").first.click()
    for control in ("#timeline", "#confirm-selection", "#search-selection"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)


@pytest.fixture
def other_site(tmp_path):
    """An empty page on another port of this machine."""
    (tmp_path / "index.html").write_text("<!doctype html><title>Elsewhere</title>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{site.server_port}/"
        site.shutdown()


def test_another_site_can_neither_read_nor_change(window, server, other_site):
    page, before = window.new_page(), window.request.get(f"{server.address}api/terms").json()
    page.goto(other_site)
    outcomes = page.evaluate(
        """async (api) => {
          const body = JSON.stringify({recording: "ben/story", start: 1, end: 2});
          const picture = new Image();
          picture.src = `${api}spectrogram?recording=ben/story&from=0&to=1`;
          const tries = await Promise.allSettled([
            fetch(`${api}terms`),
            fetch(`${api}selections`, {method: "POST", body, mode: "no-cors"}),
            fetch(`${api}selections`, {method: "POST", body, headers: {"X-Requested-With": "qbe"}}),
            picture.decode(),
          ]);
          return tries.map(({status}) => status);
        }""",
        f"{server.address}api/",
    )
    assert outcomes == 4 * ["rejected"]
    assert window.request.get(f"{server.address}api/terms").json() == before


def test_a_shared_page_works_behind_its_secret(window, index, tmp_path):
    server = Server().start(index, "--host", "127.0.0.1", "--marks", tmp_path / "marks.sqlite")
    try:
        page = window.new_page()
        assert page.goto(f"http://127.0.0.1:{server.port}/").status == 404
        page.goto(server.address)
        expect(page.locator("#about")).to_contain_text("2 recordings")
    finally:
        assert server.stop(signal.SIGINT) == 0
