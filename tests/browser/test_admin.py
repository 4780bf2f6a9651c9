"""The admin's whole path, from a closed door to logging out."""

import httpx2
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.deployment import Deployment
from tests.support.model_files import id_of, with_dose
from tests.support.running import psacast, serving


def test_an_admin_uploads_compares_switches_and_switches_back(browser, reference, tmp_path):
    env = {"PSACAST_DATABASE_URL": f"sqlite:///{tmp_path}/database"}
    page, complaints, new = browser.new_page(), [], id_of(with_dose())
    page.on(
        "console", lambda line: "Content Security" in line.text and complaints.append(line.text)
    )

    def press(name):
        page.get_by_role("button", name=name).click()

    def follow(name):
        page.get_by_role("link", name=name).click()

    def upload(content):
        chosen = {"name": "model", "mimeType": "application/octet-stream", "buffer": content}
        page.get_by_label("Model file").set_input_files(chosen)
        press("Upload and compare")

    def look(name):
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        found = Axe().run(page)
        assert found.violations_count == 0, found.generate_report()

    with serving(env=env) as url, httpx2.Client(base_url=url) as client:
        caller = Deployment(client, None)
        page.goto(f"{url}/admin")
        expect(page.locator("main")).to_contain_text("psacast token create NAME --role admin")
        token = psacast("token", "create", "alex", "--role", "admin", env=env).stdout.strip()
        page.reload()
        page.get_by_label("Admin token").fill("wrong")
        press("Log in")
        expect(page.get_by_role("alert")).to_contain_text("unknown")
        look("login")
        page.get_by_label("Admin token").fill(token)
        press("Log in")

        upload(with_dose()[:9000])
        expect(page.get_by_role("alert")).to_contain_text("cut short")
        assert page.evaluate("document.cookie") == ""
        look("models")
        upload(with_dose())
        expect(page.locator("#active")).to_contain_text(reference.id)
        expect(page.locator("#candidate")).to_contain_text(new)
        expect(page.locator("#changes")).to_contain_text("newly requires the dose")
        expect(page.locator("#changes")).to_contain_text("lacks regimes")
        expect(page.locator("#panel tbody tr")).to_have_count(9)
        look("compare")
        assert caller.answering() == reference.id

        for model_id in (new, reference.id):
            follow("Models")
            follow(model_id)
            press("Activate this model")
            expect(page.locator("#serving")).to_contain_text(model_id)
            assert caller.answering() == model_id

        follow(new)
        page.get_by_text("If this model is wrong").click()
        press("Withdraw this model")
        expect(page.get_by_role("row").filter(has_text=new)).to_contain_text("Withdrawn")
        follow("Audit log")
        expect(page.get_by_role("row").filter(has_text="alex").first).to_contain_text("withdraw")
        look("audit")
        press("Log out")
        page.goto(f"{url}/admin/audit")
        expect(page.get_by_label("Admin token")).to_be_visible()

        page.goto(f"{url}/docs")
        expect(page.get_by_text("Upload a model")).to_be_visible()
    assert complaints == []
