import shutil

import pytest
from playwright.sync_api import sync_playwright

import dyadscope
from dyadscope.methods.dpics.scheme import is_doubtful


@pytest.fixture(scope="module")
def browser(need):
    path = need(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    def open_report(result):
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        address = result.write(tmp_path / "report.html")[0].as_uri()
        page.goto(address)
        assert requests == [address]
        return page

    return open_report


def test_the_report_has_the_sheet_a_timeline_and_the_doubtful_lines(show, shared):
    result = dyadscope.code(shared / "play" / "NewEngland-32-02.cha", start="5:00", minutes=5)
    page, units = show(result), result.sheets[0].observation.units
    doubtful = [unit.text for unit in units if is_doubtful(unit.code)]
    assert "Goals not met" in page.inner_text(".verdict")
    assert page.locator("svg rect.avoid").count() == sum(result.sheets[0].counts[each] for each in ("QU", "CMD", "NTA"))
    assert page.locator(".transcript tbody tr").count() == len(units)
    assert page.locator("tr.doubtful .words").all_inner_texts() == doubtful != []


def test_it_fits_a_narrow_window_and_prints_on_a_few_pages(show, example):
    page = show(dyadscope.code(example))
    assert page.pdf(format="Letter").count(b"/Type /Page\n") == 3
    page.set_viewport_size({"width": 600, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 600


def test_users_text_stays_text(show, code):
    attack = "<script>document.title='x'</script><img src=x> you have the {{ 7 * 7 }}"
    page = show(code(f"conversation,speaker,text\n<b>a</b>,<i>Mom</i> mom,{attack}", "play.csv", units="given"))
    assert page.locator("script, img, b, i").count() == 0
    assert page.inner_text(".words") == attack
    assert page.inner_text("h1") == "<b>a</b>"
