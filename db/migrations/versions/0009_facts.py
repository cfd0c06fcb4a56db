"""Review reasons are derived from facts, each plate names its screen, and a weighing keeps its objects."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_REVIEW = """coalesce(
    CASE WHEN status NOT IN ('ok', 'fragment') THEN 'unreadable' WHEN flagged THEN 'flag' END,
    doubt,
    drawn_for,
    CASE WHEN decision IS NOT NULL OR aside_number IS NOT NULL THEN 'analyst' END
)"""
_CONDITIONS = ("model_id", "mode", "station", "day", "check_id", "mat", "mat_print_id", "screen")
_lots = sa.table(
    "lots", sa.column("id"), sa.column("name"), sa.column("conditions", sa.JSON), sa.column("purity", sa.JSON)
)


def upgrade() -> None:
    """Every stored object keeps the reason that it had, and every lot its verdict."""
    with _changing_validations():
        _name_screens()
    _gather_conditions()
    _derive_review()
    _keep_weighed_objects()
    _add_witnesses()
    _keep_passed_lots()
    _account_for_plates()
    _let_checks_be_corrected()
    op.add_column("trays", sa.Column("cover", sa.Double))
    op.add_column("lots", sa.Column("portions", sa.JSON, nullable=False, server_default="[]"))
    op.drop_column("lots", "searched_to_tray")


@contextmanager
def _changing_validations() -> Iterator[None]:
    """The table is append-only. On SQLite it is made anew, which drops its triggers."""
    if op.get_bind().dialect.name != "sqlite":
        op.execute("ALTER TABLE validations DISABLE TRIGGER validations_no_change")
        yield
        op.execute("ALTER TABLE validations ENABLE TRIGGER validations_no_change")
        return
    yield
    for change in ("update", "delete"):
        op.execute(
            f"CREATE TRIGGER validations_no_{change} BEFORE {change} ON validations "
            "BEGIN SELECT RAISE(ABORT, 'validations is append-only'); END"
        )


def _name_screens() -> None:
    for table in ("trays", "validations"):
        op.add_column(table, sa.Column("screen", sa.Text, nullable=False, server_default="model"))
    with op.batch_alter_table("validations") as validations:
        validations.alter_column("model_id", nullable=True)
        validations.drop_column("dehulled")
    op.execute("UPDATE trays SET screen = 'ranking' WHERE model_id IS NULL")
    # The dehulled test was kept among the models, as a file that held only its name.
    test = "FROM models WHERE file LIKE '%.json'"
    for table in ("trays", "validations"):
        op.execute(
            f"UPDATE {table} SET screen = 'dehulled 1', model_id = NULL WHERE model_id IN (SELECT id {test})"
        )
    op.execute(f"DELETE {test}")


def _account_for_plates() -> None:
    op.add_column("unused_files", sa.Column("pending", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("unused_files", sa.Column("fault", sa.Text, nullable=False, server_default=""))
    op.add_column("unused_files", sa.Column("picture_file", sa.Text))
    op.add_column("lots", sa.Column("used_up", sa.JSON))


def _let_checks_be_corrected() -> None:
    op.add_column("checks", sa.Column("corrects_id", sa.Integer))
    for name in ("correction", "reason"):
        op.add_column("checks", sa.Column(name, sa.Text, nullable=False, server_default=""))


def _gather_conditions() -> None:
    connection = op.get_bind()
    used = sa.text(
        f"SELECT DISTINCT {', '.join(_CONDITIONS)} FROM trays WHERE lot_id = :lot AND void_reason IS NULL"
    )
    for lot_id in connection.scalars(sa.select(_lots.c.id)).all():
        rows = [[*row[:3], str(row.day), *row[4:]] for row in connection.execute(used, {"lot": lot_id})]
        connection.execute(_lots.update().where(_lots.c.id == lot_id).values(conditions=rows))


def _derive_review() -> None:
    op.drop_index("ix_kernels_in_review", "kernels")
    op.alter_column("kernels", "review", new_column_name="drawn_for")
    op.add_column("kernels", sa.Column("doubt", sa.Text))
    op.add_column("kernels", sa.Column("flagged", sa.Boolean, nullable=False, server_default=sa.false()))
    # The ranking of release 0.2.0, the first to measure awns, wrote its flag over any doubt. Such a flag is
    # kept as a doubt, so that no later screen takes it away.
    op.execute(
        """UPDATE kernels SET
            flagged = (drawn_for = 'flag'),
            doubt = CASE
                WHEN drawn_for IN ('awn', 'rim', 'colour', 'impurity') THEN drawn_for
                WHEN drawn_for = 'flag' AND awn_px IS NOT NULL
                    AND tray_id IN (SELECT id FROM trays WHERE screen = 'ranking') THEN 'flag'
            END,
            drawn_for = NULL
        WHERE drawn_for NOT IN ('spot_check', 'second_search')"""
    )
    # SQLite can add only a column that is worked out when read, and PostgreSQL can index only a stored one.
    kept = "VIRTUAL" if op.get_bind().dialect.name == "sqlite" else "STORED"
    op.execute(
        f"ALTER TABLE kernels ADD COLUMN review TEXT GENERATED ALWAYS AS ({' '.join(_REVIEW.split())}) {kept}"
    )
    in_review = sa.text("review IS NOT NULL")
    op.create_index(
        "ix_kernels_in_review", "kernels", ["tray_id"], sqlite_where=in_review, postgresql_where=in_review
    )


def _add_witnesses() -> None:
    """No stored validation names its crop, so each is taken to be of rice."""
    op.add_column("validations", sa.Column("crop", sa.Text, nullable=False, server_default="rice"))
    op.add_column("validations", sa.Column("anchor", sa.JSON))
    op.add_column("validations", sa.Column("untaught", sa.JSON))
    op.add_column("lots", sa.Column("variety_statement", sa.JSON))


def _keep_passed_lots() -> None:
    op.add_column("lots", sa.Column("witness", sa.JSON))
    connection, lots = op.get_bind(), sa.table("lots", sa.column("id"), sa.column("witness", sa.JSON))
    means = (
        f"(SELECT sum({size} * t.seeds) / nullif(sum(t.seeds), 0) FROM trays t "
        f"WHERE t.lot_id = lots.id AND void_reason IS NULL AND {size} IS NOT NULL)"
        for size in ("length_mm", "width_mm")
    )
    passed = sa.text(
        f"SELECT id, variety, simulated, dehulled, tsw_g, {', '.join(means)} FROM lots "
        "WHERE 'pass' = (SELECT verdict FROM reports r WHERE r.lot_id = lots.id ORDER BY r.id DESC LIMIT 1)"
    )
    for lot_id, variety, simulated, dehulled, tsw_g, *size_mm in connection.execute(passed).all():
        witness = {"variety": variety, "simulated": bool(simulated), "dehulled": bool(dehulled)}
        witness |= {"tsw_g": tsw_g, "size_mm": size_mm if all(size_mm) else None}
        connection.execute(lots.update().where(lots.c.id == lot_id).values(witness=witness))


def _keep_weighed_objects() -> None:
    audit = sa.table(
        "audit", sa.column("id"), sa.column("action"), sa.column("lot"), sa.column("details", sa.JSON)
    )
    connection = op.get_bind()
    weighings = sa.select(audit.c.lot, audit.c.details).filter_by(action="weighed fractions")
    latest = {row.lot: row.details for row in connection.execute(weighings.order_by(audit.c.id))}
    for lot_id, name, purity in connection.execute(sa.select(_lots.c.id, _lots.c.name, _lots.c.purity)).all():
        if purity:
            purity["objects"] = latest.get(name, {}).get("objects", {})
            connection.execute(_lots.update().where(_lots.c.id == lot_id).values(purity=purity))
