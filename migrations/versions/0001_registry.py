"""Models, tokens, sessions and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

APPEND_ONLY = ("model_files", "audit_log")


def _required(name: str, kind: type = sa.Text, *more: sa.ForeignKey) -> sa.Column:
    return sa.Column(name, kind, *more, nullable=False)


def upgrade() -> None:
    """Create every table, and the triggers that keep two of them append-only."""
    op.create_table(
        "model_files",
        sa.Column("digest", sa.Text, primary_key=True),
        _required("content", sa.LargeBinary),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Text, primary_key=True),
        *map(_required, ("name", "population", "training_data")),
        _required("file", sa.Text, sa.ForeignKey("model_files.digest")),
        sa.Column("served_file", sa.Text, sa.ForeignKey("model_files.digest")),
        _required("withdrawn", sa.Boolean),
        _required("uploaded_at", sa.DateTime),
        _required("uploaded_by"),
    )
    op.create_table(
        "active_models",
        sa.Column("population", sa.Text, primary_key=True),
        _required("model_id", sa.Text, sa.ForeignKey("models.id")),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text, primary_key=True),
        *map(_required, ("name", "role")),
        _required("created_at", sa.DateTime),
        sa.Column("revoked_at", sa.DateTime),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text, primary_key=True),
        _required("token", sa.Text, sa.ForeignKey("tokens.digest")),
        _required("expires_at", sa.DateTime),
    )
    op.create_table(
        "failed_logins",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source", sa.Text, nullable=False, index=True),
        _required("at", sa.DateTime),
    )
    op.create_table(
        "audit_log",
        sa.Column("id", sa.Integer, primary_key=True),
        _required("at", sa.DateTime),
        *map(_required, ("actor", "action", "subject", "detail")),
    )

    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
            "$$ BEGIN RAISE EXCEPTION 'this table is append-only'; END $$"
        )
        for table in APPEND_ONLY:
            op.execute(
                f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
                "EXECUTE FUNCTION refuse_change()"
            )
    else:
        for table in APPEND_ONLY:
            for change in ("update", "delete"):
                op.execute(
                    f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
                )
