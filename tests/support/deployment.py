"""A service as its admin and its callers see it."""

from contextlib import contextmanager

import httpx2

from app.registry import tokens
from app.registry.database import Database
from tests.support.requests import example
from tests.support.running import server

ADMIN = "/api/v1/admin"
PREDICTIONS = "/api/v1/predictions"


def make_token(url, name="alex", role="admin"):
    database = Database(url)
    try:
        return tokens.create(database, name, role, "test")
    finally:
        database.engine.dispose()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def code(response):
    """Give a failure's status and first code."""
    return response.status_code, response.json()["errors"][0]["code"]


class Deployment:
    """Wraps a client, in process or over HTTP, and an admin token."""

    def __init__(self, client, token):
        self.client, self.token = client, token

    def get(self, path):
        return self.client.get(ADMIN + path, headers=bearer(self.token))

    def post(self, path, content=None):
        return self.client.post(ADMIN + path, content=content, headers=bearer(self.token))

    def upload(self, content):
        response = self.post("/models", content)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def activate(self, model_id):
        response = self.post(f"/models/{model_id}/activate")
        assert response.status_code == 200, response.text
        return model_id

    def statuses(self):
        return {model["id"]: model["status"] for model in self.get("/models").json()["models"]}

    def audit(self):
        entries = self.get("/audit").json()["entries"]
        return [(e["actor"], e["action"], e["subject"]) for e in reversed(entries)]

    def predict(self, pin=None, **changes):
        pinned = {"model": pin} if pin else None
        return self.client.post(PREDICTIONS, json=example(**changes), params=pinned)

    def answering(self, **changes):
        return self.predict(**changes).json()["model"]["id"]


@contextmanager
def deployed(database_url, *args, **options):
    """Run a real server on a database, and yield its process and a `Deployment`."""
    env = {"PSACAST_DATABASE_URL": database_url}
    with (
        server(*args, env=env, **options) as (process, url),
        httpx2.Client(base_url=url, timeout=60) as client,
    ):
        yield process, Deployment(client, make_token(database_url))
