import shutil

import numpy as np
import pytest

from qbe_py.audio.clip import Clip, Query
from qbe_py.export.report import page as report
from qbe_py.tables import read_table
from support.media import hit_table, sweep, write

HOSTILE = "</script><img src=x onerror=alert(1)> \"'&{{ 1 }}"
# Notes what reaches the loudspeaker: its length, and the share of it that is loud.
LISTEN = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, from, length) {
  const rate = this.buffer.sampleRate;
  const heard = this.buffer.getChannelData(0).slice(from * rate, (from + length) * rate);
  played.push([length, heard.filter((sample) => Math.abs(sample) > 0.05).length / heard.length]);
  start.call(this, when, from, length);
};
"""


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def search(tmp_path):
    """The second channel of `talk` is silent but from 2 to 2.5 s, where the best hit is."""
    burst = np.concatenate([np.zeros(32000), sweep(0.5), np.zeros(24000)])
    talk = write(tmp_path / 'ŋ "talk".wav', np.stack([sweep(4), burst], axis=1))
    word = write(tmp_path / "word.wav", sweep(0.7))
    recordings = {HOSTILE: Clip(HOSTILE, str(talk), channel=2), "gone": Clip("gone", "<b>.wav")}
    queries = [
        Query(HOSTILE, (Clip("word", str(word)),)),
        Query("second", (Clip("span", str(word), 0.1, 0.4),)),
        Query("none", (Clip("array", ""),)),
    ]
    hits = hit_table(
        (HOSTILE, HOSTILE, 0.2, 0.6, 0.5),
        (HOSTILE, HOSTILE, 2.0, 2.5, 0.9),
        (HOSTILE, "gone", 1.0, 2.0, 0.1),
        ("second", HOSTILE, 3.0, 3.25, 0.3),
    )
    return hits, tmp_path / "report.html", recordings, queries


@pytest.fixture
def page(browser, search):
    report.write_report(*search)
    page = browser.new_page(offline=True)
    trouble, requests = [], set()
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda message: trouble.append(message))
    page.on("request", lambda request: requests.add(request.url))
    page.add_init_script(LISTEN)
    page.goto(search[1].as_uri())
    yield page
    page.close()
    assert trouble == []
    assert {url for url in requests if not url.startswith("data:")} == {search[1].as_uri()}


def heard(page, action):
    page.evaluate("played.length = 0")
    action()
    return page.wait_for_function("() => played[0]").json_value()


def marks(page):
    return page.locator(".hit").evaluate_all("rows => rows.map(row => row.dataset.mark || '')")


def test_names_stay_text_and_pictures_load(page):
    assert page.locator("h2").all_text_contents() == [HOSTILE, "second", "none"]
    assert page.locator(".hit bdi").all_text_contents() == [HOSTILE, HOSTILE, "gone", HOSTILE]
    assert page.locator(".hit .fault").inner_text().startswith("<b>.wav: cannot be read")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == 5 * [True]


def test_playing(page):
    def press(key):
        return heard(page, lambda: page.keyboard.press(key))

    assert press("Space") == pytest.approx([0.5, 0.96], abs=0.02)
    assert press("c") == pytest.approx([2.5, 0.19], abs=0.02)
    assert press("q")[0] == 0.7
    assert press("ArrowDown") == [0.4, 0]
    page.keyboard.press("ArrowRight")
    assert press("q")[0] == 0.3
    assert heard(page, page.locator(".hit").last.get_by_text("Context").click)[0] == 2


def test_marks_outlive_a_reload_and_are_saved_as_queries(page, tmp_path):
    for key in "yny":
        page.keyboard.press(key)
    page.locator(".hit").last.get_by_text("Right").click()
    page.locator(".hit").nth(2).click()
    page.keyboard.press("u")
    page.reload()
    assert marks(page) == ["right", "wrong", "", "right"]
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(tmp_path / "saved.tsv")
    table = read_table(tmp_path / "saved.tsv", ["term", "file"], ["start", "end", "channel"])
    word, talk = str(tmp_path / "word.wav"), str(tmp_path / 'ŋ "talk".wav')
    assert table.drop("line").rows() == [
        (HOSTILE, word, None, None, None),
        ("second", word, "0.100", "0.400", None),
        (HOSTILE, talk, "2.000", "2.500", "2"),
        ("second", talk, "3.000", "3.250", "2"),
    ]


def test_it_says_when_it_shows_only_the_best(search, monkeypatch, caplog):
    monkeypatch.setattr(report, "MOST_HITS", 2)
    monkeypatch.setattr(report, "LEAST_A_QUERY", 2)
    report.write_report(*search)
    html = search[1].read_text("utf-8")
    assert html.count("only the best") == 1
    assert "only the best 2 of 3 hits" in html
    assert html.count('class="row hit"') == 3
    assert "3 of 4" in caplog.text
