import threading
from contextlib import nullcontext

import pytest

from db.errors import RecordsError
from db.location import use_database
from station.inspection.backups import back_up, restore
from station.inspection.issuing import amend_report, issue_report, write_report
from station.inspection.lots import get_lot, open_lot
from station.inspection.records import open_records
from station.inspection.verdict import standing
from station.inspection.verifying import verify_pdf
from station.inspection.voiding import list_trays
from tests import lab


@lab.BOTH_DATABASES
@pytest.mark.parametrize("into_postgres", [False, True])
def test_a_restored_backup_verifies_every_report_and_carries_on(ready, records, tmp_path, into_postgres):
    lot = lab.finished_lot(records, weedy=1)
    pdfs = []
    for number in range(2):
        issue_report(records, lot, "Sam")
        pdfs.append(write_report(records, lot, tmp_path / f"{number}.pdf"))
        assert back_up(records, tmp_path / "backup") == []
        amend_report(records, lot, "Again")
    assert not list((tmp_path / "backup").rglob("database.toml"))

    with lab.postgres_url() if into_postgres else nullcontext("") as url:
        use_database(tmp_path / "new", url)
        soundness = restore(tmp_path / "backup", tmp_path / "new")
        assert (soundness.reports, soundness.files, soundness.faults) == (2, 2 + 1 + 6, [])
        with open_records(tmp_path / "new") as restored:
            assert [verify_pdf(restored, pdf).state for pdf in pdfs] == ["superseded", "current"]
            assert restored.lab.name == "Seed Lab"
            assert standing(restored, lab.finished_lot(restored, "L2")).verdict == "pass"


@lab.BOTH_DATABASES
def test_a_backup_taken_while_trays_are_stored_is_whole(records, tmp_path):
    open_lot(records, "L1", mass_g=500)
    lab.take(records, "L1", 0)
    station = threading.Thread(target=lambda: [lab.take(records, "L1", number) for number in range(1, 15)])
    station.start()
    faults = back_up(records, tmp_path / "backup")
    station.join()

    assert faults == restore(tmp_path / "backup", tmp_path / "new").faults == []
    with open_records(tmp_path / "new") as restored:
        assert get_lot(restored, "L1").seeds == lab.SEEDS * len(list_trays(restored, "L1")) > 0


def test_neither_backup_nor_restore_overwrites_other_records(records, tmp_path):
    back_up(records, tmp_path / "backup")
    with pytest.raises(RecordsError, match="never overwrites"):
        restore(tmp_path / "backup", records.home)
    with (
        lab.open_lab(tmp_path / "other") as other,
        pytest.raises(RecordsError, match="other or later records"),
    ):
        back_up(other, tmp_path / "backup")
    with pytest.raises(RecordsError, match="neither empty nor a backup"):
        back_up(records, tmp_path / "other")
    with pytest.raises(RecordsError, match="inside the records"):
        back_up(records, records.home / "copy")


def test_a_damaged_picture_is_named_and_the_rest_is_backed_up(records, tmp_path):
    open_lot(records, "L1", mass_g=500)
    tray = lab.take(records, "L1", 0)
    records.files.path(tray.crops_file).write_text("rot")

    [fault] = back_up(records, tmp_path / "backup")

    assert "has changed" in fault
    [missing] = restore(tmp_path / "backup", tmp_path / "new").faults
    assert "is missing" in missing
