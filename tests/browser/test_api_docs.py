from playwright.sync_api import expect


def test_the_docs_run_their_example_without_another_host(browser, site):
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{site}/docs")
    page.get_by_text("Predict for one man").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
    assert all(url.startswith((site, "data:")) for url in fetched)
