"""The report in a real browser. Needs Chromium or Chrome on PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers.project import Project

pytestmark = [pytest.mark.slow, pytest.mark.stan, pytest.mark.pymc, pytest.mark.numpyro]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("browser"))
    project.run_snakemake()
    # Alone in a directory, as when it is sent by mail.
    alone = tmp_path_factory.mktemp("mail") / "index.html"
    alone.write_text(project.read_page())
    return alone


@pytest.mark.parametrize("width", [1280, 375])
def test_page_loads_whole_with_no_request(report, width):
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Install Chromium to run this test."
    requests, complaints = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        image_widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        page_width = page.evaluate("document.documentElement.scrollWidth")
        first_heading = page.inner_text("h2")
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert complaints == []
    assert len(image_widths) >= 10
    assert min(image_widths) > 0
    assert page_width <= width
    assert first_heading == "Findings"
