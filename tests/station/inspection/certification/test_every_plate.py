"""A pass accounts for every plate: forgotten, not reached, or lost on its way."""

import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from fixtures.holders import load_holder
from fixtures.schemes import load_scheme
from fixtures.toml_files import save_toml
from station.inspection.certification.schemes import confirm_scheme
from station.inspection.certification.verdict import lot_status
from station.inspection.lots.register import get_lot, open_lot
from station.inspection.lots.unused_files import open_files
from station.inspection.reporting.issuing import write_report
from station.inspection.screening.intake import Intake
from tests import lab
from tests.clocks import wait_for
from tests.station.inspection import rigs
from tests.station.web.servers import client_of, send_picture, serving

# A plate of twelve seeds weighs 0.3 g, and is 2.4% of these 42.
SAMPLE = lab.DETAILS | {"mass_g": 12.6}


def todo(records):
    return " ".join(lot_status(records, "L1").todo)


def verdict(records):
    lab.review_truly(records, "L1")
    return lot_status(records, "L1").verdict


def pour(records, plates, **details):
    open_lot(records, "L1", **SAMPLE | details)
    intake = Intake(records, "L1", lab.model(), mm_per_px=1 / lab.PX_PER_MM)
    for number in range(plates):
        lab.store(intake, lab.frame(number))


def test_one_forgotten_plate_of_42_does_not_pass_until_it_is_screened(seedstation, ready):
    pour(ready, 41)
    assert verdict(ready) == "none"
    assert "seedstation lot finish L1 --plates N" in seedstation("lot", "show", "L1").stdout

    stated = seedstation("lot", "finish", "L1", "--plates", 42)

    assert stated.returncode == 1 and "42 plates were poured, but fewer count" in stated.stderr
    assert "41" not in stated.stderr
    assert "needs a reason" in seedstation("lot", "finish", "L1", "--plates", 41).stderr
    assert verdict(ready) == "none"
    lab.take(ready, "L1", 41)
    assert verdict(ready) == "pass"


@lab.BOTH_DATABASES
def test_a_short_count_passes_on_a_statement_that_the_report_prints_and_a_void_ends(seedstation, ready):
    pour(ready, 41)
    assert verdict(ready) == "none"
    for slip in ([], ["--plates", 0]):
        assert "from your own tally" in seedstation("lot", "finish", "L1", *slip).stderr
    assert "but more count" in seedstation("lot", "finish", "L1", "--plates", 14).stderr

    stated = seedstation("lot", "finish", "L1", "--plates", 41, "--reason", "Keys swapped", "--by", "Ben")

    assert stated.returncode == 0 and "Verdict: pass" in stated.stderr
    text = lab.pdf_text(write_report(ready, "L1"))
    assert "Sample used up in 41 plates, as Ben stated" in text
    assert "Plates poured: 14 → 41 Keys swapped" in text
    seedstation("void", "L1", 41)
    assert get_lot(ready, "L1").used_up is None
    # 480 of 504 is 95%, which no thousand-seed weight explains.
    assert "Only 480 seeds" in seedstation("lot", "finish", "L1", "--plates", 40).stderr
    lab.take(ready, "L1", 50)
    assert verdict(ready) == "none" and "a plate may be missing" in todo(ready)


@pytest.mark.parametrize(("short_by", "expected"), [(6, "pass"), (7, "none")])
def test_a_count_may_be_short_by_half_a_plate_with_no_statement(ready, short_by, expected):
    pour(ready, 20, mass_g=0.025 * (240 + short_by))
    assert verdict(ready) == expected


def test_a_tally_that_disagrees_holds_back_even_a_full_count(seedstation, ready):
    lab.finished_lot(ready)
    assert "Verdict: none" in seedstation("lot", "finish", "L1", "--plates", 4).stderr


def test_trays_need_the_statement_but_no_tally(seedstation, records):
    # 18 trays of 15 seeds, and 8 seeds short: over half a tray, and under 3%.
    open_lot(records, "L1", **lab.DETAILS | {"mass_g": 0.025 * 278})
    intake = Intake(records, "L1", None, load_holder())
    for number in range(18):
        lab.store(intake, rigs.render(rigs.tray(number)))
    assert "If the sample is used up" in todo(records)

    assert seedstation("lot", "finish", "L1").returncode == 0

    assert "used up" not in todo(records) and "were poured" not in todo(records)


@pytest.mark.parametrize(("inert_g", "counts_enough"), [(1.68, True), (0, False)])
def test_weighed_inert_matter_is_not_expected_to_hold_seeds(seedstation, ready, inert_g, counts_enough):
    # 120 seeds weigh 3 g. With 2.4% of inert matter, and a thousand-seed weight 1% low, they are 96.6%.
    real = load_scheme("philippines")
    [red, inert] = (each for each in real.factors if each.name in ("red rice", "inert matter"))
    factors = (
        red.model_copy(update={"mass_g": 3}),
        inert.model_copy(update={"limits": dict.fromkeys(inert.limits, 3)}),
    )
    save_toml(ready.home / "schemes/lenient.toml", real.model_copy(update={"factors": factors}))
    confirm_scheme(ready, "lenient")
    pour(ready, 10, scheme="lenient", factors="all", mass_g=3.074, tsw_g=24.75)
    assert "Only 120 seeds" in todo(ready)

    masses = f"pure={70 - inert_g}", f"inert={inert_g}", "crop=0", "weed=0"
    done = seedstation("purity", "L1", "--sample-g", 70, *masses)

    assert done.returncode == 0, done.stderr
    assert verdict(ready) == ("pass" if counts_enough else "none")


# The command as it is, which says so and waits when it comes to store its fourth plate.
STALLING = """
import sys
from db import queries
from station.cli.app import main

def count_in(session, lot, tray, real=queries.count_in):
    if tray.number == 4:
        print("stalled", flush=True)
        sys.stdin.read()
    real(session, lot, tray)

queries.count_in = count_in
main()
"""


def test_inspect_killed_before_its_last_file_does_not_pass_until_it_is_resumed(seedstation, ready, tmp_path):
    # Three plates fill the count, so only the record of the fourth can hold back the pass.
    open_lot(ready, "L1", **lab.DETAILS)
    plates = lab.write_frames(tmp_path / "card", range(3))
    lab.write_picture(plates / "3.png", lab.frame(3)[:95, :330].copy(), simulated=True)
    lab.model().save(tmp_path / "m")
    options = "--lot", "L1", "--model", tmp_path / "m", *lab.SCALE
    command = [sys.executable, "-c", STALLING, "inspect", plates, *map(str, options)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as running:
        assert running.stdout.readline() == "stalled\n"
        running.kill()

    assert (get_lot(ready, "L1").trays, verdict(ready)) == (3, "none")
    assert "not counted: 3.png." in todo(ready)
    assert seedstation("inspect", plates.rename(tmp_path / "moved"), *options).returncode == 0
    assert (get_lot(ready, "L1").trays, verdict(ready)) == (4, "pass")


@contextmanager
def half_sent(client, content):
    cookies = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
    server = urlsplit(str(client.base_url))
    [source] = client.post("/lots/L1/pictures", json=["image.png"]).json()
    head = (
        f"PUT /lots/L1/pictures?source={source} HTTP/1.1\r\nHost: {server.netloc}\r\n"
        f"Cookie: {cookies}\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    with socket.create_connection((server.hostname, server.port)) as line:
        line.sendall(head.encode() + content[: len(content) // 2])
        yield


def test_an_upload_that_is_cut_off_does_not_pass_until_its_plate_is_sent_again(ready, tmp_path, caplog):
    lab.finished_lot(ready)
    stored, lost = (path.read_bytes() for path in sorted(lab.write_frames(tmp_path / "p", (0, 5)).iterdir()))
    with serving(ready, model=lab.model()) as server, closing(client_of(server)) as client:

        def send(content, retakes=None):
            send_picture(client, content, retakes=retakes)
            return [each.source for each in open_files(ready, "L1")]

        with half_sent(client, lost):
            wait_for(lambda: "image.png" in todo(ready))

        [cut_off] = send(stored)
        assert verdict(ready) == "none"
        assert send(stored, retakes=cut_off) == [cut_off]
        assert send(lost, retakes=cut_off) == []
    assert not [each for each in caplog.records if each.exc_info]


def small_plate(records, number, weedy):
    """Two seeds, which the count of a full sample does not miss."""
    intake = Intake(records, "L1", lab.model(), mm_per_px=1 / lab.PX_PER_MM)
    return lab.store(intake, lab.frame(number, weedy)[:95, :330].copy())


@lab.BOTH_DATABASES
@pytest.mark.parametrize("decided", [True, False])
def test_a_plate_voided_with_finds_or_suspects_needs_a_later_plate_or_the_statement(
    seedstation, ready, decided
):
    lab.finished_lot(ready, seed_class="basic")
    for number in (5, 6):
        small_plate(ready, number, weedy=1)
    if decided:
        assert "Verdict: fail" in seedstation("decide", "L1", "weedy", "4:1", "5:1").stderr

    seedstation("void", "L1", 4, 5, "--reason", "Will retake")

    assert verdict(ready) == "none" and "not taken again: 2." in todo(ready)
    small_plate(ready, 7, weedy=0)
    assert verdict(ready) == "none" and "not taken again: 1." in todo(ready)
    assert "Verdict: none" in seedstation("lot", "finish", "L1", "--plates", 5).stderr
    assert (
        "Verdict: pass"
        in seedstation("lot", "finish", "L1", "--plates", 4, "--reason", "One was a trial").stderr
    )


@pytest.mark.parametrize("retaken", [True, False])
def test_a_void_needs_no_statement_if_the_plate_is_retaken_or_held_nothing(seedstation, ready, retaken):
    lab.finished_lot(ready)
    small_plate(ready, 5, weedy=int(retaken))
    if not retaken:
        lab.review_truly(ready, "L1")
    seedstation("void", "L1", 4, "--reason", "Blurred")
    if retaken:
        small_plate(ready, 6, weedy=1)
    assert verdict(ready) == "pass"
