"""Real browsers, cut off from the network, and what tests ask of the review page in them."""

import shutil

import pytest

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-first-run",
    "--no-proxy-server",
]
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "media.navigator.permission.disabled": True,
    "media.navigator.streams.fake": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def chromium(playwright, microphone):
    """`microphone` is a WAV file that the browser hears, over and over."""
    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    fake += [f"--use-file-for-fake-audio-capture={microphone}"]
    return playwright.chromium.launch(executable_path=path, args=QUIET_CHROMIUM + fake)


def firefox(playwright):
    if not (path := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("needs Firefox")
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=QUIET_FIREFOX
    )


def profile(browser):
    """A small laptop's window."""
    return browser.new_context(viewport={"width": 1280, "height": 720})


def marks(page):
    """The mark of each row that is listed."""
    return page.locator(".hit").evaluate_all("rows => rows.map(row => row.dataset.mark)")


def current(page):
    """The number of the row that keys act on."""
    return page.locator(".hit").evaluate_all(
        "rows => rows.findIndex(row => row.getAttribute('aria-current') === 'true')"
    )


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, element, pixels):
    box = element.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y, steps=3)
    page.mouse.up()
