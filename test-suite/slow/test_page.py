"""The HTML report, in headless Chromium."""

import pytest
from browser import chromium
from report_programs import EDITED_PICK, train_pick
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from shown_programs import FALL, FALLING, MARKUP, phase_ids, train_shown
from workspace import CASES, Workspace


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, ws, *arguments):
        ws.run("cobra-opt", *arguments, "--html", "page.html")
        self.browser.get((ws.path / "page.html").as_uri())

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)",
            selector)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def functions(self):
        return self.texts("#functions td.code")

    def lit_source(self):
        return " ".join(self.texts("#paths .source .lit code"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("page"))
    train_shown(ws)
    return ws


def test_names_and_lines_stay_text(page, shown):
    shown.write("log", f"shown.c:6:1: remark: paths: rise: {MARKUP} [-Rpass=cobra]\n")
    shown.run("cobra-opt", "merge", "-o", "<i>p", "p")
    page.open(shown, "report", "--remarks=log", "<i>p")
    page.press("/", "rise", Keys.TAB * 6, Keys.ENTER)
    assert MARKUP in page.lit_source() and page.texts("#optimiser td.prose") == [MARKUP]
    assert page.texts(".source [data-line='6'] .tag.done") == ["paths"]
    assert any(FALL in title for title in page.texts("#flame title"))
    assert any(FALLING in chip for chip in page.texts("#phases .chip"))
    assert page.texts("h1") == ["COBRA<i>p"] and not page.texts("img, main b, h1 i")
    page.open(shown, "diff", "p", "<i>p")
    assert FALL in page.functions() and not page.texts("img, h1 i, h4 i")


def test_choosing_a_phase_filters_the_rest(page, shown):
    ids = phase_ids(shown)
    page.open(shown, "report", "p")
    assert page.texts(".lane > text") == ["process", "thread 0", "thread 1"]
    page.find(f".span[data-phase='{ids['rising']}']").click()
    assert "rise" in page.functions()[:2] and FALL not in page.functions()[:2]
    page.find(f"[data-key='phase {ids[FALLING]}']").send_keys(Keys.ENTER)
    assert FALL in page.functions()[:2] and "rise" not in page.functions()[:2]
    assert page.find("header select").get_attribute("value") == str(ids[FALLING])
    page.press(Keys.ENTER)
    assert {"rise", FALL} <= set(page.functions()) and not page.texts(".span.dim")


def test_the_keyboard_searches_sorts_and_lights_paths(page, shown):
    page.open(shown, "report", "p")
    page.press("/", Keys.TAB * 2, Keys.ENTER)
    assert page.functions() == [FALL, "main", "repeat", "rise", "second"]
    page.press("/", "RIS", Keys.TAB * 6, Keys.ENTER)
    assert page.functions() == page.texts("#paths h3 code") == ["rise"]
    usual = page.find("#paths tbody tr")
    assert f"{shown.path_counts('rise', 'p')[0]:,}" in usual.text
    assert "USUAL" in page.lit_source() and "RARE" not in page.lit_source()
    blocks = page.texts(".graph .block.lit")
    usual.send_keys(Keys.ARROW_DOWN, Keys.ENTER)
    assert "RARE" in page.lit_source() and "USUAL" not in page.lit_source()
    assert page.texts(".graph .block.lit") not in ([], blocks)


def test_the_keyboard_walks_and_zooms_the_flame_graph(page, shown):
    page.open(shown, "report", "p")
    frames = len(page.texts("#flame .frame"))
    page.find(".flame").send_keys(Keys.ARROW_DOWN, Keys.ARROW_RIGHT, Keys.ENTER)
    assert page.texts("#paths h3 code") == page.functions()[1:2]
    assert len(page.texts("#flame .frame")) < frames
    page.press(Keys.ESCAPE)
    assert len(page.texts("#flame .frame")) == frames


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_and_the_button(page, shown, scheme):
    def is_dark():
        colour = page.find("body").value_of_css_property("background-color")
        return int(colour.removeprefix("rgba(").split(",")[0]) < 128

    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                 {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
    page.open(shown, "report", "p")
    assert is_dark() == (scheme == "dark")
    page.find("#theme").click()
    assert is_dark() == (scheme == "light")


def test_a_miss_site_leads_to_its_line_and_curves_are_drawn(page, ws):
    ws.run("cobra-cc", "-O2", "-fcobra-generate", "-fcobra-memory",
           CASES / "hash_probe.c", "-o", "a")
    ws.run("./a", 1, 20, 2)
    page.open(ws, "report", "cobra-profile")
    assert "whole program" in page.texts("#curves .u-label") and page.texts("#curves canvas")
    access = page.texts("#misses td.wide")[0]
    page.find("#misses td button").send_keys(Keys.ENTER)
    assert access and access in page.texts(".source .lit:has(.tag.miss) code")[0]


def test_two_profiles_stand_side_by_side(page, ws):
    train_pick(ws, {"p": (900, 100), "q": (0, 1000)})
    page.open(ws, "diff", "p", "q")
    overlap = ws.run("cobra-opt", "diff", "p", "q").stdout.split()[2]
    assert page.texts(".tiles dd")[0] == overlap and len(page.texts("#flame .flame")) == 2
    page.press("/", "pick  pick.c:5", Keys.TAB * 7, Keys.ENTER)
    assert page.texts("#paths .sides > div > .hint") in (
        ["900 runs of this path.", "0 runs of this path."],
        ["100 runs of this path.", "1,000 runs of this path."])
    train_pick(ws, {"r": (5, 5)}, EDITED_PICK)
    page.open(ws, "diff", "p", "r")
    page.press("/", "differs", Keys.TAB * 7, Keys.ENTER)
    assert "Its code differs here." in page.texts("#paths .hint")
    assert "has changed" in page.texts("#notes")[0]


def test_a_bare_profile_of_ranks_with_no_sources_still_shows(page, ws):
    train_pick(ws, {})
    for rank in "01":
        ws.run("./a", 5, 5, env={"OMPI_COMM_WORLD_RANK": rank})
    (ws.path / "pick.c").unlink()
    page.open(ws, "report", "--top=1", "cobra-profile")
    assert page.texts("#ranks .bar") == ["50.0%", "50.0%"] and page.texts(".graph .block.lit")
    assert "source is missing" in page.texts("#paths")[0] and "pick.c" in page.texts("#notes")[0]
    page.find("#functions tbody tr:last-child").click()
    assert "Raise --top" in page.texts("#paths")[0]
