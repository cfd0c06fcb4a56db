"""Lots, trays, kernels, reviews, validations, checks, reports and the audit trail."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_COUNTS = (
    "seeds",
    "fragments",
    "flagged",
    "unknown",
    "unreadable",
    "spot_checks",
    "waiting",
    "confirmed",
    "others",
    "flags_decided",
    "flags_confirmed",
    "spots_decided",
    "spots_confirmed",
)
_APPEND_ONLY = ("audit", "reports", "validations", "checks", "confirmed_schemes")


def _counts() -> list["sa.Column[int]"]:
    return [sa.Column(name, sa.Integer, nullable=False) for name in _COUNTS]


def _forbid_changes() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for table in _APPEND_ONLY:
            for change in ("update", "delete"):
                op.execute(
                    f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
                )
        return
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$"
    )
    for table in _APPEND_ONLY:
        op.execute(
            f"CREATE TRIGGER {table}_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "EXECUTE FUNCTION refuse_change()"
        )


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("station", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("lot", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
    )
    op.create_index("ix_audit_lot", "audit", ["lot"])
    op.create_table(
        "checks",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("station", sa.Text, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("passed", sa.Boolean, nullable=False),
        sa.Column("readings", sa.JSON, nullable=False),
        sa.Column("faults", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_checks"),
    )
    op.create_index("ix_checks_day", "checks", ["day"])
    op.create_table(
        "confirmed_schemes",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("terms", sa.JSON, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_confirmed_schemes"),
        sa.UniqueConstraint("sha256", name="uq_confirmed_schemes_sha256"),
    )
    op.create_table(
        "feature_sets",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("names", sa.JSON, nullable=False),
        sa.Column("units", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_feature_sets"),
        sa.UniqueConstraint("sha256", name="uq_feature_sets_sha256"),
    )
    op.create_table(
        "lots",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("mass_g", sa.Double),
        sa.Column("fixed_mass_g", sa.Double),
        sa.Column("tsw_g", sa.Double),
        sa.Column("scheme", sa.Text, nullable=False),
        sa.Column("scheme_terms", sa.JSON, nullable=False),
        sa.Column("seed_class", sa.Text, nullable=False),
        sa.Column("variety", sa.Text, nullable=False),
        sa.Column("grower", sa.Text, nullable=False),
        sa.Column("customer", sa.Text, nullable=False),
        sa.Column("contact", sa.Text, nullable=False),
        sa.Column("received_on", sa.Date),
        sa.Column("sampled_on", sa.Date),
        sa.Column("sampled_by", sa.Text, nullable=False),
        sa.Column("condition", sa.Text, nullable=False),
        sa.Column("remarks", sa.Text, nullable=False),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("trays", sa.Integer, nullable=False),
        sa.Column("conditions", sa.JSON, nullable=False),
        sa.Column("report_number", sa.Text),
        sa.Column("amendment_reason", sa.Text, nullable=False),
        *_counts(),
        sa.PrimaryKeyConstraint("id", name="pk_lots"),
        sa.UniqueConstraint("key", name="uq_lots_key"),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("file", sa.Text, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("threshold", sa.Double, nullable=False),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
        sa.UniqueConstraint("sha256", name="uq_models_sha256"),
    )
    op.create_table(
        "reports",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("number", sa.Text, nullable=False),
        sa.Column("lot_id", sa.Integer, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("signer", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("allowed", sa.Integer),
        sa.Column("sensitivity", sa.Double),
        sa.Column("supersedes", sa.Text),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("file", sa.Text, nullable=False),
        sa.Column("facts", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name="fk_reports_lot_id"),
        sa.PrimaryKeyConstraint("id", name="pk_reports"),
        sa.UniqueConstraint("number", name="uq_reports_number"),
    )
    op.create_index("ix_reports_lot_id", "reports", ["lot_id"])
    op.create_index("ix_reports_sha256", "reports", ["sha256"])
    op.create_table(
        "trays",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("lot_id", sa.Integer, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("station", sa.Text, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("model_id", sa.Integer),
        sa.Column("check_id", sa.Integer),
        sa.Column("feature_set_id", sa.Integer, nullable=False),
        sa.Column("setup", sa.JSON, nullable=False),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.Column("width_px", sa.Integer, nullable=False),
        sa.Column("height_px", sa.Integer, nullable=False),
        sa.Column("mm_per_px", sa.Double),
        sa.Column("picture_file", sa.Text, nullable=False),
        sa.Column("crops_file", sa.Text, nullable=False),
        sa.Column("void_reason", sa.Text),
        *_counts(),
        sa.ForeignKeyConstraint(["check_id"], ["checks.id"], name="fk_trays_check_id"),
        sa.ForeignKeyConstraint(["feature_set_id"], ["feature_sets.id"], name="fk_trays_feature_set_id"),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name="fk_trays_lot_id"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_trays_model_id"),
        sa.PrimaryKeyConstraint("id", name="pk_trays"),
        sa.UniqueConstraint("lot_id", "number", name="uq_trays_lot_id_number"),
    )
    op.create_index("ix_trays_lot_id_sha256", "trays", ["lot_id", "sha256"])
    op.create_table(
        "validations",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("model_id", sa.Integer, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("weedy", sa.Integer, nullable=False),
        sa.Column("weedy_flagged", sa.Integer, nullable=False),
        sa.Column("cultivated", sa.Integer, nullable=False),
        sa.Column("cultivated_flagged", sa.Integer, nullable=False),
        sa.Column("accepted", sa.Boolean, nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_validations_model_id"),
        sa.PrimaryKeyConstraint("id", name="pk_validations"),
    )
    op.create_table(
        "kernels",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("tray_id", sa.Integer, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("seeds", sa.Integer, nullable=False),
        sa.Column("x", sa.Double, nullable=False),
        sa.Column("y", sa.Double, nullable=False),
        sa.Column("left", sa.Integer, nullable=False),
        sa.Column("top", sa.Integer, nullable=False),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("area_px", sa.Double, nullable=False),
        sa.Column("length_px", sa.Double, nullable=False),
        sa.Column("width_px", sa.Double, nullable=False),
        sa.Column("red", sa.Double, nullable=False),
        sa.Column("green", sa.Double, nullable=False),
        sa.Column("blue", sa.Double, nullable=False),
        sa.Column("label", sa.Text),
        sa.Column("probability", sa.Double),
        sa.Column("oddness", sa.Double),
        sa.Column("review", sa.Text),
        sa.Column("aside_number", sa.Integer),
        sa.Column("decision", sa.Text),
        sa.Column("weedy_seeds", sa.Integer, nullable=False),
        sa.Column("features", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(["tray_id"], ["trays.id"], name="fk_kernels_tray_id"),
        sa.PrimaryKeyConstraint("id", name="pk_kernels"),
        sa.UniqueConstraint("tray_id", "number", name="uq_kernels_tray_id_number"),
    )
    op.create_index(
        "ix_kernels_in_review",
        "kernels",
        ["tray_id"],
        sqlite_where=sa.text("review IS NOT NULL"),
        postgresql_where=sa.text("review IS NOT NULL"),
    )
    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("lot_id", sa.Integer, nullable=False),
        sa.Column("kernel_id", sa.Integer, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("before", sa.JSON, nullable=False),
        sa.Column("undone", sa.Boolean, nullable=False),
        sa.ForeignKeyConstraint(["kernel_id"], ["kernels.id"], name="fk_decisions_kernel_id"),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name="fk_decisions_lot_id"),
        sa.PrimaryKeyConstraint("id", name="pk_decisions"),
    )
    op.create_index("ix_decisions_lot_id", "decisions", ["lot_id"])

    _forbid_changes()
