import datetime
import json
import re

import pytest
from typer.testing import CliRunner

from app.admin.access import COOKIE
from app.cli.token import commands
from app.registry import sessions, tables, tokens
from tests.support.deployment import ADMIN, PREDICTIONS, bearer, code, make_token
from tests.support.model_files import refit
from tests.support.requests import example
from tests.support.running import eventually


def log_in(client, token, url="/admin/login", **options):
    return client.post(url, data={"token": token}, follow_redirects=False, **options)


def logged_in(client):
    return "Log out" in client.get("/admin").text


def csrf(client):
    return {"csrf": re.search(r'name="csrf" value="(\w+)"', client.get("/admin").text)[1]}


def later(monkeypatch, delay):
    monkeypatch.setattr(sessions, "now", lambda: tables.now() + delay)


def test_with_no_admin_token_admin_is_closed(database, replica):
    client = replica()
    make_token(database.url, role="client")
    page = client.get("/admin").text
    assert "psacast token create NAME --role admin" in page
    assert "<form" not in page
    assert log_in(client, "").status_code == 401
    assert "Admin is closed" in client.get(f"{ADMIN}/models", headers=bearer("admin")).text


def test_every_admin_route_needs_an_admin_token(deployment, database, reference):
    client, ehr = deployment.client, make_token(database.url, "ehr", "client")
    routes = [
        (method, path.format(id=reference.id))
        for path, methods in client.get("/openapi.json").json()["paths"].items()
        for method in methods
        if path.startswith(ADMIN)
    ]
    assert len(routes) == 7
    log_in(client, deployment.token)
    for method, path in routes:
        assert code(client.request(method, path)) == (401, "unauthorized")
        assert code(client.request(method, path, headers=bearer("wrong"))) == (401, "unauthorized")
        assert code(client.request(method, path, headers=bearer(ehr))) == (403, "forbidden")
    assert log_in(client, ehr).status_code == 403


def test_tokens_are_made_listed_and_revoked_on_the_command_line(database, replica):
    client, env = replica(require_client_token=True), {"PSACAST_DATABASE_URL": database.url}

    def token(*args):
        done = CliRunner().invoke(commands, args, env=env)
        assert done.exit_code == 0, done.output
        assert client.app.state.live.database.name in done.stderr
        return done

    made = token("create", "ehr", "--role", "client", "--json")
    secret = json.loads(made.stdout)["token"]

    def status(**options):
        return client.post(PREDICTIONS, json=example(), **options).status_code

    assert (status(), status(headers=bearer("x")), status(headers=bearer(secret))) == (
        401,
        401,
        200,
    )
    assert client.post(PREDICTIONS, content=b"{").status_code == 401
    assert client.get("/").status_code == client.get("/api/v1/models/active").status_code == 200
    assert "ehr" in token("list").stdout
    with client.app.state.live.database.reading() as connection:
        for table in tables.metadata.tables.values():
            assert secret not in str(connection.execute(table.select()).all())
    token("revoke", "ehr")
    eventually(lambda: status(headers=bearer(secret)) == 401)


def test_a_name_has_one_token_at_a_time(deployment, database):
    with pytest.raises(tokens.ConflictError, match="exists"):
        make_token(database.url)
    with pytest.raises(tokens.InputError, match="letters"):
        make_token(database.url, "(first start)")
    tokens.revoke(deployment.client.app.state.live.database, "alex", "test")
    assert deployment.get("/models").status_code == 401
    deployment.token = make_token(database.url)
    assert deployment.get("/models").status_code == 200


def test_a_session_ends_at_logout_expiry_or_revocation(deployment, replica, monkeypatch):
    client, thief = deployment.client, replica()
    cookie = log_in(client, f" {deployment.token}\n").headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict", "Max-Age=7200"} < set(cookie.split("; "))
    assert deployment.token not in cookie
    thief.cookies.set(COOKIE, client.cookies[COOKIE])
    assert logged_in(thief)
    client.post("/admin/logout", data=csrf(client))
    assert not logged_in(thief)

    log_in(client, deployment.token)
    later(monkeypatch, sessions.LIFETIME)
    assert not logged_in(client)
    later(monkeypatch, datetime.timedelta())
    assert logged_in(client)
    over_tls = log_in(thief, deployment.token, "https://testserver/admin/login")
    assert "Secure" in over_tls.headers["set-cookie"].split("; ")
    tokens.revoke(client.app.state.live.database, "alex", "test")
    assert not logged_in(client)


def test_a_forged_form_changes_nothing(deployment):
    client, new = deployment.client, deployment.upload(refit())
    before = deployment.statuses()
    assert client.post(f"/admin/models/{new}/activate").status_code == 403
    for path in ("audit", f"models/{new}", f"models/{new}/file"):
        assert client.get(f"/admin/{path}", follow_redirects=False).status_code == 303
    log_in(client, deployment.token)
    stale = csrf(client)
    log_in(client, deployment.token)
    forgeries = [
        {},
        {"data": stale},
        {"data": csrf(client), "headers": {"Sec-Fetch-Site": "same-site"}},
        {"data": csrf(client), "headers": {"Origin": "https://example.org"}},
    ]
    for forgery in forgeries:
        for path in ("logout", f"models/{new}/activate", f"models/{new}/withdraw"):
            assert client.post(f"/admin/{path}", **forgery).status_code == 403
        assert client.post("/admin/models", files={"file": refit(1)}, **forgery).status_code == 403
    assert log_in(client, deployment.token, headers={"Origin": "null"}).status_code == 403
    assert deployment.statuses() == before


def test_failed_logins_are_limited_across_replicas(deployment, replica, monkeypatch):
    client, other = deployment.client, replica()
    for _ in range(sessions.MOST_FAILURES):
        assert log_in(client, "wrong").status_code == 401
        assert client.get(f"{ADMIN}/models", headers=bearer("wrong")).status_code == 401
    refused = log_in(other, deployment.token)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "300")
    assert code(other.get(f"{ADMIN}/models", headers=bearer("wrong"))) == (429, "too_many_requests")
    assert deployment.get("/models").status_code == 200
    later(monkeypatch, sessions.FAILURE_WINDOW)
    assert log_in(other, deployment.token).status_code == 303
