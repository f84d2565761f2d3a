"""Driving the viewer's page."""

from playwright.sync_api import expect


def open_view(page, view):
    """Go to a view, wait until all of it is drawn, and return its text."""
    page.evaluate(
        """(view) => new Promise((done) => {
          addEventListener("hashchange", done, { once: true });
          location.hash = `#/${view}`;
        })""",
        view,
    )
    settle(page)
    assert page.get_attribute("main", "data-page") != "failed", page.inner_text("main")
    # A static copy words the lack of a risk score in its own way.
    return page.inner_text("main").partition("Early warning")[0] + "".join(
        page.locator("#why[open]").all_inner_texts()
    )


def settle(page):
    expect(page.locator("main[aria-busy], .loading, .chart:empty")).to_have_count(0)


def unfold(page):
    """Open every fold and every further page of a list."""
    expect(page.locator("main button.more[aria-busy]")).to_have_count(0)
    for button in page.locator("main button.more").all():
        while button.is_visible():
            button.click()
            expect(button).not_to_have_attribute("aria-busy", "true")
    page.evaluate("document.querySelectorAll('main details').forEach((d) => { d.open = true; })")
    expect(page.locator("main details:not(:has(summary + *))")).to_have_count(0)
