import csv
import io
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from openpyxl import load_workbook

from fixtures.simulator import pouring
from station.inspection import demo_lots
from station.inspection.screening.intake import Intake
from tests import lab


@pytest.fixture
def model_file(tmp_path):
    lab.model().save(tmp_path / "lab.model")
    return tmp_path / "lab.model"


def _rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def _listed(seedstation):
    return json.loads(seedstation("lots", "--json").stdout)


def test_a_lot_goes_from_pictures_to_a_verified_report_by_commands_alone(
    seedstation, records, tmp_path, model_file
):
    def ok(*arguments):
        result = seedstation(*arguments)
        assert result.returncode == 0, result.stderr
        return result

    trays = lab.write_frames(lab.write_frames(tmp_path / "trays", [0], weedy=2), [1, 2])
    screened = ok(
        "inspect",
        trays,
        "--lot",
        "L7 [/b]",
        "--mass-g",
        "0,9",
        "--model",
        model_file,
        "--scheme",
        "small",
        *lab.SCALE,
    )
    assert "SIMULATED" in screened.stderr and "not validated" in screened.stderr
    [lot] = _listed(seedstation)
    assert [lot[key] for key in ("lot", "kernels", "flagged", "confirmed", "verdict")] == [
        "L7 [/b]",
        36,
        2,
        0,
        "none",
    ]
    assert "DRAFT" in lab.pdf_text(ok("report", "L7 [/b]", "-o", tmp_path / "draft.pdf").stdout.strip())
    assert seedstation("issue", "L7 [/b]", "--signer", "Sam").returncode == 1

    lab.write_frames(tmp_path / "known/Weedy", range(50, 55), weedy=12)
    lab.write_frames(tmp_path / "known/cultivated", range(60, 65))
    assert "Accepted for bulk mode" in ok("validate", model_file, tmp_path / "known", *lab.SCALE).stdout
    assert "small: confirmed" in ok("schemes", "--confirm", "small").stdout
    lab.check(records)
    details = [
        "--class",
        "Certified",
        "--tsw-g",
        25,
        "--variety",
        "V",
        "--customer",
        "C",
        "--contact",
        "1 Road",
    ]
    ok("lot", "edit", "L7 [/b]", *details, "--received", "3 Mar 2026")
    first, second = (row["seed"] for row in _rows(ok("review", "L7 [/b]", "--pictures", tmp_path / "look")))
    assert len(list((tmp_path / "look").iterdir())) == 6
    assert "holder 1" in ok("set-aside", "L7 [/b]", first).stdout
    ok("decide", "L7 [/b]", "WEEDY", first, second, "--by", "Ben")
    ok("undo", "L7 [/b]", "--by", "Ben")
    assert "Verdict: pass" in ok("decide", "L7 [/b]", "other", second, "--sure").stderr

    ok("issue", "L7 [/b]", "--signer", "Sam", "-o", tmp_path / "one.pdf")
    assert "exactly as issued" in ok("verify", tmp_path / "one.pdf").stdout
    assert seedstation("verify", tmp_path / "draft.pdf").returncode == 1
    assert "frozen" in seedstation("void", "L7 [/b]").stderr
    ok("amend", "L7 [/b]", "--reason", "Typo")
    assert "supersedes" in ok("issue", "L7 [/b]", "--signer", "Sam").stderr
    assert "SUPERSEDED" in seedstation("verify", tmp_path / "one.pdf").stdout
    assert "L7 [/b]  36" in ok("lots").stdout
    assert "Verdict: pass" in ok("lot", "show", "l7 [/B]").stdout
    assert ("Ben", "undid") in [(row["person"], row["action"]) for row in _rows(ok("audit", "L7 [/b]"))]
    assert "L7 [/b]" in lab.pdf_text(ok("batch-report", "--from", "1 Jan 2020").stdout.strip())
    ok("backup", tmp_path / "backup")
    assert "all is whole" in ok("verify").stdout


def test_bad_files_are_named_and_the_rest_is_stored(seedstation, tmp_path):
    trays = lab.write_frames(tmp_path / "trays", [0, 1])
    (trays / "empty.png").touch()
    (trays / "cut.png").write_bytes((trays / "0.png").read_bytes()[:5000])
    shutil.copy(trays / "0.png", trays / "copy.png")

    result = seedstation("inspect", trays, "--lot", "L1", "--mass-g", 500)

    assert result.returncode == 1
    for cause in ("empty.png: the file is empty", "cut.png: truncated", "copy.png: This picture is plate 1"):
        assert cause in result.stderr
    assert _listed(seedstation)[0]["kernels"] == 24


def test_an_interrupted_inspect_resumes_and_counts_no_picture_twice(
    seedstation, tmp_path, monkeypatch, model_file
):
    trays, store = lab.write_frames(tmp_path / "trays", range(5)), Intake.take_plate
    command = ["--lot", "L1", "--mass-g", 500, "--model", model_file]

    def interrupted(self, *arguments):
        if (tray := store(self, *arguments)).number == 2:
            raise KeyboardInterrupt
        return tray

    with monkeypatch.context() as patch:
        patch.setattr(Intake, "take_plate", interrupted)
        assert "same command resumes" in seedstation("inspect", trays, *command).stderr
    resumed = seedstation("inspect", trays.rename(tmp_path / "moved"), *command)

    assert (resumed.returncode, _listed(seedstation)[0]["kernels"]) == (0, 60)
    assert "Pictures stored: 3. In the lot already: 2." in resumed.stderr
    seedstation("void", "L1", "2-3")
    assert "made void as plate 2" in seedstation("inspect", tmp_path / "moved", *command).stderr
    assert [row["void"] for row in _rows(seedstation("trays", "L1"))] == ["", "yes", "yes", "", ""]


@pytest.mark.parametrize("mass", [[], ["--mass-g", "-5"], ["--mass-g", "heavy"]])
def test_a_missing_or_impossible_mass_is_a_wrong_call(seedstation, tmp_path, mass):
    assert (
        seedstation("inspect", lab.write_frames(tmp_path / "trays", [0]), "--lot", "L1", *mass).returncode
        == 2
    )
    assert _listed(seedstation) == []


def test_a_simulated_model_is_refused_for_real_pictures(seedstation, tmp_path, model_file):
    trays = lab.write_frames(tmp_path / "trays", [0], simulated=False)
    result = seedstation("inspect", trays, "--lot", "L1", "--mass-g", 500, "--model", model_file)
    assert result.returncode == 1 and "refused for real pictures" in result.stderr


def test_validation_refuses_the_pictures_that_trained_the_model(seedstation, tmp_path):
    lab.write_frames(tmp_path / "known/weedy", range(50, 55), weedy=12)
    lab.write_frames(tmp_path / "known/cultivated", range(60, 65))
    assert seedstation("train", tmp_path / "known", "-o", tmp_path / "m").returncode == 0
    assert "used to train" in seedstation("validate", tmp_path / "m", tmp_path / "known").stderr


def test_an_office_list_is_imported_past_its_bad_rows(seedstation, tmp_path):
    (tmp_path / "list.csv").write_text(
        "Arrivals;;;\nLOT NO.;Sample mass (g);CLASS;Date received;Shelf\n"
        "A;500,3;Certified;31/03/2026;4\nB;lots;;;\nC;700;royal;;\nD;1.000;;01/04/2026;\nPrinted today\n"
    )
    result = seedstation("import", tmp_path / "list.csv")

    assert result.returncode == 1
    for said in (
        "line 4: Sample mass (g): 'lots'",
        "line 5: 'royal' is not a class",
        "like a note",
        "not used: Shelf",
    ):
        assert said in result.stderr
    assert [(lot["lot"], lot["mass_g"], lot["received_on"]) for lot in _listed(seedstation)] == [
        ("D", 1000, "2026-04-01"),
        ("A", 500.3, "2026-03-31"),
    ]
    assert "registered: 0. Already on file: 2" in seedstation("import", tmp_path / "list.csv").stderr


@pytest.mark.parametrize("name", ["lots.csv", "lots.xlsx"])
def test_exported_lots_import_as_they_were(seedstation, tmp_path, monkeypatch, name):
    seedstation(
        "lot", "new", "=1+1", "--mass-g", "500.125", "--grower", "@Dvořák", "--received", "2026-02-01"
    )
    before = _listed(seedstation)
    seedstation("export", "lots", "-o", tmp_path / name)
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "other"))
    assert seedstation("import", tmp_path / name).returncode == 0
    assert _listed(seedstation) == before != []


def test_a_formula_in_a_name_is_text_in_a_spreadsheet(seedstation, ready, tmp_path):
    lab.finished_lot(ready, "=1+1", weedy=1)
    seedstation("export", "kernels", "--features", "-o", tmp_path / "kernels.xlsx")

    sheet = load_workbook(tmp_path / "kernels.xlsx").active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet.max_row) == ("=1+1", "s", 37)
    assert sum(cell.value.startswith("feature_") for cell in sheet[1]) == 67
    rows = _rows(seedstation("export", "kernels"))
    assert (rows[0]["lot"], rows[0]["decision"]) == ("'=1+1", "weedy")
    # The simulator draws cultivated seeds 9.6 mm long.
    assert sum(float(row["length_mm"]) for row in rows[1:]) / 35 == pytest.approx(9.6, abs=0.4)


def test_a_mistyped_setting_is_named_and_changes_nothing(seedstation):
    assert "unknown key 'adress'" in seedstation("lab", "name=Lab", "adress=1 Road").stderr
    assert "Lab" not in seedstation("lab").stdout.split()


def test_listing_lots_loads_no_heavy_library(records):
    code = (
        "import sys, station.inspection.certification.verdict; "
        "print({'numpy', 'alembic', 'reportlab'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_demo_ends_with_issued_simulated_reports_apart_from_the_labs_records(seedstation, monkeypatch):
    # A plate takes its time by its pixels, and most of a full frame would be bare ground.
    for module in (pouring, demo_lots):
        monkeypatch.setattr(module, "pack", partial(pouring.pack, size_px=(1650, 1100)))
    monkeypatch.setattr(demo_lots, "_POURED_SEEDS", 400)

    result = seedstation("demo", "--headless")

    batch, passed, failed, poured, dehulled, five = map(Path, result.stdout.splitlines())
    assert result.returncode == 0 and _listed(seedstation) == []
    first_page = lab.pdf_pages(passed)[0]
    assert "SIMULATED" in first_page and "PASS" in first_page and "DRAFT" not in first_page
    assert "FAIL" in lab.pdf_text(failed) and ", well " in lab.pdf_text(failed)
    assert ", square " in lab.pdf_text(poured)
    assert "drifting" in lab.pdf_text(batch) and "analyst (5)" in lab.pdf_text(batch)
    assert "PASS Red rice: 1 found in 25 g of paddy" in lab.pdf_text(dehulled)
    assert "PASS The 5 factors tested are within their limits" in lab.pdf_text(five)
    assert "Other varieties 4 found" in lab.pdf_text(five) and "covered Round grain" in lab.pdf_text(five)
