"""The exported lectures, offline in Chromium."""

import pytest

from agreelib.course.cli import main
from agreelib.course.lecture.files import list_chapters

pytest.importorskip("playwright", reason="Playwright is not installed")

from lab import BROWSER_PATH, launch_browser
from playwright.sync_api import expect
from preview_lecture import VIEWPORT, list_layout_faults

pytestmark = pytest.mark.skipif(BROWSER_PATH is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as running:
        yield running


@pytest.fixture
def open_export(browser, tmp_path):
    """Open a chapter's export. The test fails after any console error or request for a resource."""
    page, errors = browser.new_page(viewport=VIEWPORT, offline=True), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: request.is_navigation_request() or errors.append(request))

    def open_chapter(number):
        assert main(["lecture", str(number), "--html", "--output-directory", str(tmp_path)]) == 0
        page.goto(next(tmp_path.glob("*.html")).as_uri())
        return page

    yield open_chapter
    page.close()
    assert errors == []


@pytest.mark.parametrize("number", list_chapters())
def test_every_slide_fits_and_is_legible(open_export, number):
    assert list_layout_faults(open_export(number)) == []


def test_measurement_detects_overflow_and_small_text(open_export):
    page = open_export(4)
    step = page.locator(".slide").nth(1).locator(".step").first
    step.evaluate("step => step.style = 'width: 2000px; height: 900px; font-size: 23px'")
    height_fault, width_fault, font_fault = list_layout_faults(page)
    assert "tall" in height_fault and "wide" in width_fault and "23 px" in font_fault


def test_keys_and_clicks_navigate_steps_and_slides(open_export):
    page = open_export(4)
    footer, fragment = page.locator("footer"), page.locator(".current .fragment").first
    page.keyboard.press("ArrowRight")
    expect(footer).to_contain_text("2 / ")
    expect(fragment).to_be_hidden()
    page.mouse.click(900, 400)
    expect(fragment).to_be_visible()
    page.mouse.click(50, 400)
    expect(fragment).to_be_hidden()
    page.keyboard.type("12\n")
    page.reload()
    expect(footer).to_contain_text("12 / ")


def test_notes_appear_on_a_key_and_in_a_second_window(open_export):
    page = open_export(4)
    page.keyboard.press("ArrowRight")
    notes = page.locator(".notes-panel")
    expect(notes).to_be_hidden()
    page.keyboard.press("n")
    expect(notes).to_be_visible()
    expect(notes).to_contain_text("Westlund and Kurland")
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    expect(popup.value.locator("body")).to_contain_text("Westlund and Kurland")
    popup.value.keyboard.press("ArrowDown")
    expect(page.locator("footer")).to_contain_text("3 / ")
    expect(popup.value.locator("h3")).to_contain_text("3 / ")


def test_slides_scale_to_the_window(open_export):
    page = open_export(8)
    page.set_viewport_size({"width": 1024, "height": 768})
    page.wait_for_function(
        "() => document.querySelector('.stage').getClientRects()[0].width < 1280"
    )
    expected = {"x": 0, "y": 96, "width": 1024, "height": 576}
    assert page.locator(".stage").bounding_box() == pytest.approx(expected, abs=0.5)
