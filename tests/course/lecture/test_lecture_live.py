"""``agreelib lecture`` in JupyterLab, in Chromium."""

import pytest

from agreelib.course.lecture.files import find_chapter, is_edited_lecture

pytest.importorskip("playwright", reason="Playwright is not installed")

from lab import BROWSER_PATH, launch_lecture
from playwright.sync_api import expect
from preview_lecture import list_layout_faults

pytestmark = pytest.mark.skipif(BROWSER_PATH is None, reason="chromium is not on PATH")

TIMEOUT = 30_000  # milliseconds


def test_lecture_starts_by_itself_and_its_sliders_are_live():
    with launch_lecture(find_chapter("4")) as lab:
        page = lab.page
        expect(page.locator(".lecture")).to_have_attribute("data-run-state", "finished")
        expect(page.locator(".slide.current h2")).to_have_text("4. Kappa")
        assert list_layout_faults(page, figure_dpi=150) == []

        explorer = page.locator(".slide.current .agreelib-explorer")
        while not explorer.count():
            page.keyboard.press("ArrowDown")
        page.set_viewport_size({"width": 1600, "height": 900})  # the sliders are then scaled
        page.wait_for_function("document.querySelector('.stage').getClientRects()[0].width > 1280")
        image_url = explorer.locator("img").get_attribute("src")
        handle, track = (explorer.locator(f".noUi-{part}").first for part in ("handle", "base"))
        handle.drag_to(track)  # to the centre, π = 0.5, where p_o = (1 + κ) / 2
        expect(explorer).to_contain_text("0.700, chance agreement 0.500", timeout=TIMEOUT)
        assert explorer.locator("img").get_attribute("src") != image_url
        explorer.locator(".noUi-handle").last.press("ArrowRight")  # κ = 0.45
        expect(explorer).to_contain_text("0.725, chance agreement 0.500", timeout=TIMEOUT)
        page.keyboard.press("PageDown")  # a remote control advances while a slider has the focus
        expect(page.locator(".slide.current .answer")).to_be_visible()

        page.keyboard.press("Escape")
        expect(page.locator(".lecture")).to_have_count(0)
        (path,) = lab.directory.glob("*.ipynb")
        generated_content = path.read_bytes()
        lab.run_command("docmanager:save")
        assert path.read_bytes() != generated_content and not is_edited_lecture(path)

        page.evaluate(
            """() => [...jupyterapp.shell.currentWidget.model.cells]
                .find(cell => cell.sharedModel.source == "## 4. Kappa")
                .sharedModel.setSource("## Week three")"""
        )
        page.get_by_text("Resume slides").click()
        expect(page.locator(".slide h2").first).to_have_text("Week three", timeout=TIMEOUT)
        page.keyboard.press("ArrowUp")
        explorer.locator(".noUi-handle").last.press("ArrowRight")  # κ = 0.5
        expect(explorer).to_contain_text("0.750, chance agreement 0.500", timeout=TIMEOUT)
