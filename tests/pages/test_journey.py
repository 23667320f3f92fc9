"""A new user, from a folder of recordings to her own EAFs with the words in them."""

import base64
import zipfile

import numpy as np
import pytest
import soundfile

from support.browsers import marks
from support.marking import check_extends, tiers
from support.media import write
from support.serving import RATE, Server, said_at, write_field

expect = pytest.importorskip("playwright.sync_api").expect

PATIENCE_MS = 120_000
DROP = """([name, base64]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
  const drop = new Event("drop", {bubbles: true, cancelable: true});
  document.body.dispatchEvent(Object.assign(drop, {dataTransfer}));
}"""


class User:
    """Each of her ways to ask for a word ends with its hits on the screen."""

    def __init__(self, page, demo, folder):
        self.page, self._demo, self._folder = page, demo, folder
        page.set_default_timeout(PATIENCE_MS)

    def types(self, word):
        self.page.get_by_label("Type a word to search for").fill(word)
        self.page.keyboard.press("Enter")
        self.page.get_by_label("Language of typed words").select_option("en-us")
        self.page.locator("#settings").get_by_role("button", name="Save").click()

    def says(self, word, microphone):
        write(microphone, self._spoken([word], pause=0.4, rest=20), subtype="PCM_16")
        self.page.locator("#bar").get_by_label("Say it").click()
        self.page.get_by_role("button", name="Record", exact=True).click()
        expect(self.page.locator("#record")).to_have_text("Stop", timeout=PATIENCE_MS)
        self.page.wait_for_timeout(2500)
        self.page.locator("#record").click()
        self._names(word, "#recorder")

    def drops(self, word):
        file = self._demo / f"dev/queries/{word}.wav"
        self.page.evaluate(DROP, [file.name, base64.b64encode(file.read_bytes()).decode()])
        self.page.locator("#files").get_by_role("button", name="Search").click()

    def adds_wordlist(self, words):
        sound = write(self._folder / "list.wav", self._spoken(words, pause=0.8))
        (listed := self._folder / "list.txt").write_text("\n".join(words))
        self.page.locator("#choose-files").set_input_files([sound, listed])
        self.page.locator("#files").get_by_role("button", name="Search").click()

    def selects(self, word):
        """Drags across a word in the first seconds of its recording."""
        self.page.locator("#bar").get_by_label("Select it").click()
        self.page.locator("#picker").get_by_text(word.recording).click()
        self.page.locator("#timeline img[src]").wait_for()
        box = self.page.locator("#timeline .sound").bounding_box()
        shown = self.page.locator("#timeline").evaluate("e => +e.style.getPropertyValue('--to')")
        for time, button in ((word.start, self.page.mouse.down), (word.end, self.page.mouse.up)):
            self.page.mouse.move(box["x"] + box["width"] * time / shown, box["y"] + 50)
            button()
        self._names(word.text, "#viewer")

    def confirms_the_best_hit(self, term):
        expect(self.page.locator("#term-name")).to_have_text(term, timeout=PATIENCE_MS)
        self.page.locator(
            "#review:not(.searching) .hit[aria-current=true][data-mark='']"
        ).wait_for()
        with self.page.expect_response(lambda response: response.url.endswith("/hits")):
            self.page.keyboard.press("y")

    def exports(self):
        self.page.get_by_role("button", name="Export").click()
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download").click()
        download.value.save_as(self._folder / "elan.zip")
        zipfile.ZipFile(self._folder / "elan.zip").extractall(self._folder / "merged")
        return self._folder / "merged"

    def _names(self, term, dialog):
        self.page.locator(dialog).get_by_label("Term", exact=True).fill(term)
        self.page.keyboard.press("Enter")

    def _spoken(self, words, pause, rest=0):
        sounds = [soundfile.read(self._demo / f"dev/queries/{word}.wav")[0] for word in words]
        samples = np.concatenate([np.pad(sound, round(pause * RATE / 2)) for sound in sounds])
        return np.pad(samples, (0, rest * RATE))


@pytest.fixture
def server():
    server = Server()
    yield server
    server.stop()


@pytest.mark.parametrize("window", ["chromium", "firefox"], indirect=True)
def test_from_a_folder_to_merged_eafs(window, server, demo, microphone, tmp_path):
    words = write_field(demo, tmp_path / "field")
    page, requests = window.new_page(), []
    window.on("request", lambda request: requests.append(request.url))
    page.goto(server.start(tmp_path / "field").address)
    user = User(page, demo, tmp_path)

    user.drops("kitchen")  # While the recordings are still being indexed.
    user.confirms_the_best_hit("kitchen")
    user.types("telephone")
    user.confirms_the_best_hit("telephone")
    selected = words[2]
    user.selects(selected)
    user.confirms_the_best_hit(selected.text)
    expected = ["kitchen", "telephone", selected.text, selected.text]

    server.stop()
    server.start((tmp_path / "field").rename(tmp_path / "renamed"))
    page.reload()
    expect(page.locator("#totals")).to_contain_text("4 right, 0 wrong", timeout=PATIENCE_MS)
    page.locator("#indexing").wait_for(state="hidden")
    assert marks(page)[:3] == ["right", "right", ""]

    listed = ["cathedral", "newspaper"]
    user.adds_wordlist(listed)
    for word in listed:
        page.locator("#terms").get_by_text(word).click()
        user.confirms_the_best_hit(word)
    expected += listed
    if window.browser.browser_type.name == "chromium":  # Firefox's fake microphone only hums.
        user.says("hospital", microphone)
        user.confirms_the_best_hit("hospital")
        expected.append("hospital")

    merged, found = user.exports(), []
    for recording in ("anna/story", "ben/story"):
        check_extends(merged / f"{recording}.eaf", tmp_path / f"renamed/{recording}.eaf")
        for start, end, label in tiers(merged / f"{recording}.eaf")["qbe"]:
            found.append((label, said_at(words, recording, start, end)))
    assert sorted(found) == sorted((word, word) for word in expected)
    assert all(url.startswith((server.address, "blob:")) for url in requests)
