"""The whole flow, in Chromium."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=40_000)


@pytest.fixture
def visit(browser):
    """Opens a link in a tab that must raise no error and ask for nothing outside the app."""
    context, faults = browser.new_context(), []

    def open_link(link):
        page = context.new_page()
        page.on("pageerror", lambda error: "Not saved" in page.inner_text("#problem") or faults.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((link.partition("?")[0], "blob:")) or faults.append(request.url),
        )
        page.goto(link)
        return page

    yield open_link
    context.close()
    assert faults == []


def check_access(page):
    violations = Axe().run(page).response["violations"]
    assert [
        (each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in ("serious", "critical")
    ] == []


def use(page, name):
    """Tab to a control, and press Enter."""
    target = page.locator("a, button").filter(has_text=name).last
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"{name} can't be reached by keyboard")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("#saved")).not_to_have_text("Saving…")


def test_the_whole_job_by_keyboard(tmp_path, serve, visit):
    page = visit(serve(tmp_path / "new").link)
    expect(page.get_by_text("This study is empty")).to_be_visible()
    check_access(page)
    use(page, "Try the example")
    expect(page.locator(".verdict")).to_contain_text("Goals")
    check_access(page)
    chosen = page.locator("[aria-selected=true]")
    while "parent" not in chosen.get_attribute("class"):
        press(page, "ArrowDown")
    row = page.locator(f"[id='{chosen.get_attribute('id')}']")
    press(page, "8")
    expect(page.locator(".bar")).to_contain_text("Did the child obey?")
    press(page, "y")
    expect(row).to_contain_text(re.compile("obeyedDC✓ person"))
    press(page, "u", "u")
    expect(row).not_to_contain_text("✓")
    press(page, "e")
    page.keyboard.type(" Sit down.")
    press(page, *["ArrowLeft"] * 9, "Shift+Enter")
    expect(page.get_by_role("option").filter(has_text="Sit down.")).to_contain_text("DC")
    press(page, "?")
    expect(page.locator("dialog")).to_contain_text("Praise that says what was good")
    check_access(page)
    press(page, "Escape")
    for _ in range(30):
        press(page, "Enter")

    use(page, "Progress")
    use(page, "Add a visit")
    use(page, "Reflection")
    press(page, "1", "2")
    check_access(page)
    press(page, "Escape")
    expect(page.get_by_role("row").filter(has_text="Entered by hand")).to_contain_text("5120")
    check_access(page)
    use(page, "Handout")
    expect(page.locator(".skills li").first).to_be_visible()
    check_access(page)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1

    use(page, "Reliability")
    page.get_by_label("Second coder").focus()
    page.keyboard.type("Sam\n")
    use(page, "Code it blind")
    expect(page.get_by_role("listbox")).not_to_contain_text("%")
    press(page, "1", "1", "1")
    use(page, "Finish")
    use(page, "Finish")
    use(page, "See the agreement")
    use(page, "Take")
    expect(page.locator("td [role=status]").last).to_contain_text("✓")
    check_access(page)

    use(page, "Learn")
    use(page, "Learn from them")
    use(page, "Use this model")
    expect(page.get_by_text("In use")).to_be_visible()
    check_access(page)


def test_names_and_words_stay_text_and_roles_take_one_click(tmp_path, serve, visit):
    page, trap = visit(serve(tmp_path / "new").link), "<img src=x onerror=alert(1)>"
    talk = f"A: Look, my truck!\nB: Nice job driving it, honey! {trap}\nA: Vroom.\nB: Can you put it in the garage?\n"
    page.locator("input[type=file]").set_input_files(
        {"name": f"{trap}.txt", "mimeType": "text/plain", "buffer": talk.encode()}
    )
    page.get_by_role("link", name=trap).click()
    expect(page.get_by_text("B seems to be the parent")).to_be_visible()
    expect(page.get_by_role("listbox")).to_contain_text(trap)
    page.get_by_role("button", name="Swap them").click()
    expect(page.locator("aside h2")).to_have_text("A")
    assert page.locator("img").count() == 0
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "dyadscope.xlsx"


def test_an_edit_that_is_not_saved_says_so(study, serve, visit):
    app = serve(study.folder)
    one, two = (visit(f"{app.link}#/review/1") for _ in range(2))
    for page in (one, two):
        page.get_by_role("option").filter(has_text="Nice job").click()
    two.route("**/api/look*", lambda route: route.abort())
    press(one, "4")
    press(two, "5")
    expect(two.locator("#problem")).to_contain_text("Not saved. This conversation was changed elsewhere")
    expect(two.get_by_role("option").filter(has_text="Nice job")).to_contain_text("UP")
    app.process.kill()
    press(one, "5")
    expect(one.locator("#problem")).to_contain_text("Not saved. dyadscope is not answering")


def test_a_recording_is_heard_played_and_made(shared, tmp_path, serve, visit):
    page = visit(serve(tmp_path / "new").link)
    page.locator("input[type=file]").set_input_files(shared / "speech" / "bank-03.opus")
    page.get_by_role("link", name="bank-03").click()
    page.get_by_role("option").nth(3).click(timeout=240_000)
    page.wait_for_function("() => document.querySelector('audio').currentTime > 3")
    expect(page.get_by_role("img", name="Waveform")).to_be_visible()
    check_access(page)
    page.get_by_role("link", name="Conversations").click()
    page.get_by_role("button", name="Record").click()
    expect(page.locator(".timer")).to_contain_text("0:02")
    page.get_by_role("button", name="Stop and add").click()
    expect(page.get_by_role("link", name="Recording")).to_be_visible()
