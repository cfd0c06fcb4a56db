"""The screen keeps the same rules as the commands."""

import asyncio
from contextlib import closing

from station.inspection.certification.verdict import lot_status
from station.inspection.lots.register import get_lot, open_lot
from station.inspection.records.store import change_lab, open_records
from station.inspection.rig.settings import load_rig_settings
from station.inspection.workstation import Workstation
from tests import lab
from tests.station.tui.pilots import operating


def folder_station(records, folder):
    folder.mkdir(exist_ok=True)
    station = Workstation(records)
    station.change(camera={"driver": "folder", "path": str(folder)}, poured=True)
    station.adopt(lab.model())
    return closing(station)


async def test_a_held_key_decides_one_seed_and_a_find_or_a_suspect_needs_a_reason_to_go(ready, tmp_path):
    open_lot(ready, "L1", **lab.DETAILS)
    lab.take(ready, "L1", 0, weedy=6)
    with folder_station(ready, tmp_path / "scans") as station:
        async with operating(station, "L1") as operator:
            await operator.press("v", see="Reason")
            await operator.press("enter", see="which the report prints")
            await operator.press("escape", see="Look at")
            await operator.press("f4", see="6 waiting")
            # Only the first of the held key's presses counts, and a busy screen would let it go by.
            await operator.see("Number 1 to pick")
            await operator.until(lambda: not operator.app.screen.busy)
            for _ in range(30):
                operator.hold("w")
                await asyncio.sleep(0.01)
            await operator.see("5 waiting")
            assert get_lot(ready, "L1").confirmed == 1

            await operator.press("f", see="Find a seed")
            await operator.press("tab", "1", "enter", see="Decided: weedy")
            await operator.press("c", see="Change a find?")
            await operator.press("enter", see="which the report prints")
            await operator.press(*"White", "enter", see=": cultivated")
    assert get_lot(ready, "L1").confirmed == 0


async def test_a_refused_scan_is_waived_and_a_lot_at_its_limit_is_searched_again(ready, tmp_path):
    open_lot(ready, "L1", **lab.DETAILS)
    for number in range(3):
        lab.take(ready, "L1", number, weedy=2 if number == 0 else 0)
    lab.write_picture(tmp_path / "scans/dim.png", lab.frame(9) // 2, simulated=True)
    with folder_station(ready, tmp_path / "scans") as station:
        async with operating(station, "L1") as operator:
            await operator.see("1 new in the folder")
            await operator.until(lambda: not operator.app.screen.busy)
            await operator.press("space", see="unlike those of the validation")
            await operator.press("f4", see="2 waiting")
            await operator.press("w", see="1 waiting")
            await operator.press("w", see="Nothing waits")
            await operator.press("f7", see="dim.png")
            await operator.press("x", see="f File")
            await operator.press("f", see="every open file")
            await operator.press("tab", *"Spare", "enter", see="✓ PASS")
    assert lot_status(ready, "L1").verdict == "pass"


async def test_a_short_count_passes_once_the_plates_are_tallied(ready, tmp_path):
    open_lot(ready, "L1", **lab.DETAILS | {"mass_g": 6.175})
    for number in range(20):
        lab.take(ready, "L1", number)
    lab.review_truly(ready, "L1")
    with folder_station(ready, tmp_path / "scans") as station:
        async with operating(station, "L1") as operator:
            await operator.press("f7", see="NO VERDICT")
            await operator.press("u", see="Plates poured")
            await operator.press(*"20", "enter", see="✓ PASS")


async def test_an_open_screen_writes_no_stale_setting_back(records, tmp_path):
    with folder_station(records, tmp_path / "scans") as station:
        async with operating(station) as operator:
            await operator.press("f8", see="Audit trail")
            await operator.press("d", see="Address")
            with open_records(records.home) as elsewhere:
                change_lab(elsewhere, min_sensitivity=0.97)
                Workstation(elsewhere).change(tolerances={"edge_px": 5})
            await operator.press(*"New", "enter", see="are saved")
        station.change(auto_capture=True)
    assert (records.lab.name, records.lab.min_sensitivity) == ("New", 0.97)
    assert load_rig_settings(records.home).tolerances.edge_px == 5
