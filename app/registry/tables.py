"""The schema as the code sees it. A change here needs a migration and a new `REVISION`."""

import datetime

import sqlalchemy as sa

REVISION = "0001"
"""The newest migration. Knowing it saves importing Alembic at every start."""


class _Utc(sa.TypeDecorator[datetime.datetime]):
    """A moment in UTC. SQLite keeps no time zone, so neither database is given one."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(
        self, value: datetime.datetime | None, dialect: sa.Dialect
    ) -> datetime.datetime | None:
        return value and value.astimezone(datetime.UTC).replace(tzinfo=None)

    def process_result_value(
        self, value: datetime.datetime | None, dialect: sa.Dialect
    ) -> datetime.datetime | None:
        return value and value.replace(tzinfo=datetime.UTC)


def now() -> datetime.datetime:
    """Give the time to store."""
    return datetime.datetime.now(datetime.UTC)


metadata = sa.MetaData()

model_files = sa.Table(
    "model_files",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
# Files that differ only in their card share an id. `file` is the last of them to be uploaded, and
# `served_file` the last to be activated.
models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("population", sa.Text, nullable=False),
    sa.Column("training_data", sa.Text, nullable=False),
    sa.Column("file", sa.Text, sa.ForeignKey("model_files.digest"), nullable=False),
    sa.Column("served_file", sa.Text, sa.ForeignKey("model_files.digest")),
    sa.Column("withdrawn", sa.Boolean, nullable=False),
    sa.Column("uploaded_at", _Utc, nullable=False),
    sa.Column("uploaded_by", sa.Text, nullable=False),
)
active_models = sa.Table(
    "active_models",
    metadata,
    sa.Column("population", sa.Text, primary_key=True),
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id"), nullable=False),
)
tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("created_at", _Utc, nullable=False),
    sa.Column("revoked_at", _Utc),
)
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("token", sa.Text, sa.ForeignKey("tokens.digest"), nullable=False),
    sa.Column("expires_at", _Utc, nullable=False),
)
failed_logins = sa.Table(
    "failed_logins",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("source", sa.Text, nullable=False, index=True),
    sa.Column("at", _Utc, nullable=False),
)
audit_log = sa.Table(
    "audit_log",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("at", _Utc, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("detail", sa.Text, nullable=False),
)
