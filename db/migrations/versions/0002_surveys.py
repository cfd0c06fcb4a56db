"""Field surveys and their plants."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "surveys",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime, nullable=False),
        sa.Column("summary", sa.JSON, nullable=False),
        sa.Column("archive", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_surveys"),
        sa.UniqueConstraint("key", name="uq_surveys_key"),
    )
    op.create_table(
        "survey_plants",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("survey_id", sa.Integer, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("spray", sa.Boolean, nullable=False),
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("along_m", sa.Double, nullable=False),
        sa.Column("across_m", sa.Double, nullable=False),
        sa.Column("area_cm2", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_survey_plants"),
        sa.ForeignKeyConstraint(["survey_id"], ["surveys.id"], name="fk_survey_plants_survey_id"),
    )
    op.create_index("ix_survey_plants_survey_id", "survey_plants", ["survey_id"])
