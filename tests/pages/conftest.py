import pytest

from support import browsers


@pytest.fixture(scope="session")
def playwright():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def microphone(tmp_path_factory):
    """Where a test can write the WAV file that Chromium's microphone is to hear."""
    return tmp_path_factory.mktemp("microphone") / "said.wav"


@pytest.fixture(scope="session")
def chromium(playwright, microphone):
    browser = browsers.chromium(playwright, microphone)
    yield browser
    browser.close()


@pytest.fixture(scope="session")
def firefox(playwright):
    browser = browsers.firefox(playwright)
    yield browser
    browser.close()


@pytest.fixture
def window(request):
    """A browser profile, in Chromium unless a test names another. No script in it may fail."""
    context = browsers.profile(request.getfixturevalue(getattr(request, "param", "chromium")))
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context
    context.close()
    assert errors == []
