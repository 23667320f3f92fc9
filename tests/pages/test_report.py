"""The report, and through it the review code that the web app shares."""

import numpy as np
import pytest
from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.corpora.queries import parse_queries
from qbe_py.export.report import page as report
from support.browsers import current, drag, marks, press
from support.media import hit_table, sweep, write

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "=</script><img src=x onerror=alert(1)> \"'&{{ 1 }}"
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
LONG_NAME = "fieldwork/2019/" + "a-long-name-" * 8 + "part-2"


def opened(window, path):
    page = window.new_page()
    page.add_init_script(LISTEN)
    page.goto(path.as_uri())
    page.wait_for_selector(".hit")
    return page


def saved(page, folder):
    """The queries of the table that the page saves."""
    with page.expect_download() as download:
        page.get_by_role("button", name="Save marks").click()
    download.value.save_as(folder / "saved.tsv")
    return parse_queries([str(folder / "saved.tsv")])


def spans(clips):
    return [(clip.start, clip.end) for clip in clips]


@pytest.fixture
def odd(tmp_path):
    """The second channel of `talk` is silent but from 2 to 2.5 s, where the best hit is."""
    burst = np.concatenate([np.zeros(32000), sweep(0.5), np.zeros(24000)])
    talk = write(tmp_path / 'ŋ "talk".wav', np.stack([sweep(4), burst], axis=1))
    word = write(tmp_path / "word.wav", sweep(0.7))
    recordings = {HOSTILE: Clip(HOSTILE, str(talk), channel=2), "gone": Clip("gone", "<b>.wav")}
    queries = [
        Query(HOSTILE, (Clip("word", str(word)),)),
        Query("second", (Clip("span", str(word), 0.1, 0.4),), "segundo"),
        Query("none", (Clip("array", ""),)),
    ]
    hits = hit_table(
        (HOSTILE, HOSTILE, 0.2, 0.6, 0.5),
        (HOSTILE, HOSTILE, 2.0, 2.5, 0.9),
        (HOSTILE, "gone", 1.0, 2.0, 0.1),
        ("second", HOSTILE, 3.0, 3.25, 0.3),
    )
    report.write_report(hits, tmp_path / "odd.html", recordings, queries)
    return tmp_path / "odd.html"


class Search:
    """Two terms, each with a hit at every whole second of one recording, the earliest best."""

    def __init__(self, folder):
        self.talk = Clip(LONG_NAME, str(write(folder / "talk.wav", sweep(21))))
        self.queries = [Query(name, (replace(self.talk, end=0.3),)) for name in ("dog", "nyama")]
        self.path = folder / "report.html"

    def write(self, seconds=range(1, 15)):
        rows = [(q.name, LONG_NAME, s, s + 0.5, -s) for q in self.queries for s in seconds]
        report.write_report(hit_table(*rows), self.path, {LONG_NAME: self.talk}, self.queries)
        return self.path


@pytest.fixture
def search(tmp_path):
    return Search(tmp_path)


@pytest.fixture
def page(window, search):
    return opened(window, search.write())


def test_names_stay_text_and_nothing_is_fetched(window, odd):
    requests = set()
    window.on("request", lambda request: requests.add(request.url))
    page = opened(window, odd)
    assert page.locator("#terms bdi").all_text_contents() == [HOSTILE, "second", "none"]
    assert page.locator(".hit bdi").all_text_contents() == [HOSTILE, HOSTILE, "gone"]
    assert page.locator(".hit .fault").inner_text().startswith("<b>.wav: cannot be read")
    page.wait_for_function("() => [...document.images].filter(i => i.naturalWidth).length === 3")
    assert {url for url in requests if not url.startswith("data:")} == {odd.as_uri()}


@pytest.mark.parametrize("window", ["chromium", "firefox"], indirect=True)
def test_playing(window, odd):
    page = opened(window, odd)

    def heard(key):
        page.evaluate("played.length = 0")
        page.keyboard.press(key)
        return page.wait_for_function("() => played[0]").json_value()

    assert heard("Space") == pytest.approx([0.5, 0.96], abs=0.02)
    assert heard("c") == pytest.approx([2.5, 0.19], abs=0.02)
    assert heard("q")[0] == 0.7
    assert heard("ArrowDown") == pytest.approx([0.4, 0])
    page.keyboard.press("ArrowRight")
    assert heard("q")[0] == pytest.approx(0.3)


def test_the_saved_table_holds_examples_spellings_and_both_marks(window, odd, tmp_path):
    page = opened(window, odd)
    press(page, "yn")
    first, second = saved(page, tmp_path)
    assert (first.name, spans(first.right), spans(first.wrong)) == (
        HOSTILE,
        [(2, 2.5)],
        [(0.2, 0.6)],
    )
    assert (first.right[0].path, first.right[0].channel) == (str(tmp_path / 'ŋ "talk".wav'), 2)
    assert (spans(second.examples), second.spelling) == ([(0.1, 0.4)], "segundo")


def test_marks_that_were_searched_with_can_be_heard_and_undone(window, search, tmp_path):
    right, wrong = (replace(search.talk, start=at, end=at + 0.25) for at in (18, 19))
    search.queries[0] = replace(search.queries[0], right=(right,), wrong=(wrong,))
    page = opened(window, search.write([1]))
    assert (marks(page), current(page)) == (["right", "wrong", ""], 2)
    press(page, ["ArrowUp", "u"])
    assert page.wait_for_function("() => played[0]").json_value()[0] == 0.25
    page.reload()
    dog, _ = saved(page, tmp_path)
    assert (spans(dog.right), dog.wrong) == ([(18, 18.25)], ())


def test_a_reload_goes_back_to_the_same_hit(page):
    press(page, ["n", "ArrowRight", *9 * ["ArrowDown"]])
    page.reload()
    page.wait_for_selector(".hit")
    page.keyboard.press("y")
    assert marks(page).index("right") == 9
    page.keyboard.press("ArrowLeft")
    assert marks(page) == ["wrong", *13 * [""]]


def test_two_tabs_and_a_shorter_report_lose_no_mark(window, search, page, tmp_path):
    other = opened(window, search.path)
    press(page, "y")
    other.locator(".hit").nth(4).get_by_text("Wrong").click()
    expect(page.locator(".hit").nth(4)).to_have_attribute("data-mark", "wrong")
    search.write([1.1, 2])
    page.reload()
    dog, _ = saved(page, tmp_path)
    assert marks(page) == ["right", "", "wrong"]
    assert (spans(dog.right), spans(dog.wrong)) == ([(1, 1.5)], [(5, 5.5)])


def test_another_archives_marks_stay_out(window, page, tmp_path):
    press(page, "y")
    assert marks(opened(window, Search(tmp_path / "other").write([1]))) == [""]


def test_a_click_never_scrolls(page):
    row = page.locator(".hit").nth(6)
    play, right = (row.locator("button").nth(n).bounding_box() for n in (0, 2))
    page.set_viewport_size({"width": 1280, "height": int(play["y"]) + 15})
    page.mouse.click(play["x"] + 15, play["y"] + 10)
    page.mouse.click(right["x"] + 15, right["y"] + 10)
    page.keyboard.press("Space")
    assert marks(page) == [*6 * [""], "right", *7 * [""]]


def test_keys_mark_only_the_hit_in_front_of_the_user(page):
    page.locator("#scroller").evaluate("list => list.scrollTop = 600")
    page.keyboard.press("y")
    expect(page.locator("#toast")).to_contain_text("Nothing was marked")
    page.locator("#scroller").evaluate("list => list.scrollTop = 0")
    press(page, ["Shift+Tab", "n"])
    assert not any(marks(page))
    page.keyboard.press("Escape")
    for _ in range(5):
        page.keyboard.down("y")
    page.keyboard.up("y")
    assert marks(page) == ["right", *13 * [""]]


def test_typing_a_name_finds_its_term_and_leaves_no_mark(page):
    page.keyboard.type("nyama")
    expect(page.locator("#filter")).to_have_value("nyama")
    assert not any(marks(page))
    page.keyboard.press("Enter")
    expect(page.locator("#term-name")).to_have_text("nyama")


def test_typing_another_word_leaves_no_mark_but_those_made_before(page):
    page.keyboard.press("y")
    # Sent in one go, since a busy machine would space real key presses out.
    page.wait_for_timeout(400)
    page.evaluate(
        "() => [...'ynum'].forEach(key => document.activeElement.dispatchEvent("
        "new KeyboardEvent('keydown', {key, bubbles: true})))"
    )
    expect(page.locator("#filter")).to_have_value("ynum")
    assert marks(page) == ["right", *13 * [""]]


def test_edges_move_and_everything_can_be_undone(page, tmp_path):
    row = page.locator(".hit").first
    second = row.locator(".span").bounding_box()["width"] * 2
    drag(page, row.get_by_role("slider", name="End"), 0.3 * second)
    press(page, ["Shift+Tab", "ArrowLeft", "Escape", "y"])
    [hit] = saved(page, tmp_path)[0].right
    assert (hit.start, hit.end) == pytest.approx((0.99, 1.8), abs=0.008)
    press(page, 3 * ["Control+z"])
    expect(row).to_contain_text("0:01.00 – 0:01.50")
    assert not any(marks(page))


def test_views_and_the_order_of_terms(page):
    press(page, ["y", "n", "ArrowRight", "y", "y"])
    page.locator("[data-view=right]").click()
    assert marks(page) == 2 * ["right"]
    page.get_by_label("Sort terms").select_option("right")
    assert page.locator("#terms bdi").all_text_contents() == ["nyama", "dog"]
    page.get_by_role("button", name="All confirmed").click()
    assert page.locator(".hit strong").all_text_contents() == ["dog", "nyama", "nyama"]


def test_a_phone_has_everything_in_reach(page):
    page.set_viewport_size({"width": 360, "height": 640})
    press(page, 8 * ["ArrowDown"])
    for control in ("#save", "#drawer", "[data-view=wrong]", "[aria-current=true] .wrong"):
        expect(page.locator(control)).to_be_in_viewport(ratio=1)
    expect(page.locator("[aria-current=true] .recording")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Terms").click()
    page.locator("#terms").get_by_text("nyama").click()
    expect(page.locator("#term-name")).to_have_text("nyama")
    expect(page.locator("#side")).to_be_hidden()


def test_a_refused_download_is_not_called_saved(chromium, search):
    with chromium.new_context(accept_downloads=False) as window:
        page = opened(window, search.write([1]))
        press(page, "ys")
        assert "saved" not in page.locator("#toast").inner_text().lower()
        page.get_by_role("button", name="Not there?").click()
        assert "\t1.000\t1.500\t\tright\t\n" in page.get_by_label("The marks table").input_value()


def test_it_says_when_it_shows_only_the_best(search, monkeypatch, caplog):
    monkeypatch.setattr(report, "MOST_HITS", 4)
    monkeypatch.setattr(report, "LEAST_A_QUERY", 2)
    assert search.write([1, 2, 3]).read_text("utf-8").count("only the best 2 of 3 hits") == 2
    assert "4 of 6" in caplog.text
