"""The lab's work through the page's forms, as a browser with no script would send them."""

import re
from contextlib import closing
from html import unescape
from urllib.parse import unquote, urljoin, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.routing import Match, Route

from station.inspection.lots.history import audit_trail
from station.inspection.lots.register import get_lot, lot_named, open_lot
from station.inspection.records.store import change_lab
from station.inspection.records.verifying import verify_records
from station.inspection.reporting.issuing import amend_report, issue_report
from station.web.addresses import LOT, lot_address
from tests import lab
from tests.first_month import PADDY_G, known_paddy, paddy_plates
from tests.station.web.servers import client_of, send_picture, serving, submit, text_of

PASSWORDS = {"new": "a few words", "again": "a few words"}


@pytest.fixture
def client(records):
    with serving(records) as server, closing(client_of(server)) as opened:
        yield opened


def link_to(page, label):
    return unescape(re.search(f'href="([^"]*)"[^>]*>{label}', page.text)[1])


def test_a_first_month_ends_with_five_factors_signed_and_backed_up(client, records, tmp_path, quick_hashes):
    def said(path, files=None, **typed):
        return text_of(submit(client, path, files, **typed))

    for name, seed in (("taught", 100), ("taught", 101), ("other", 200)):
        known_paddy(tmp_path / name, seed)
        for kind in ("straw", "black", "IR64", "Jasmine"):
            photos = [("photos", ("1.png", (tmp_path / name / kind / "1.png").read_bytes()))]
            side = "weedy" if kind.islower() else "cultivated"
            assert f"Added 45 seeds of {kind}" in said(
                f"/teach/photos?name={name}", photos, name=kind, side=side
            )
    again = said("/teach/photos?name=other", photos, name="Jasmine", side="cultivated")
    assert "Not used: 1.png: These seeds are in the set already" in again
    assert "The library is built" in said("/teach/build?name=taught")
    assert "Accepted for bulk mode" in said("/teach/validate", name="other", scheme="philippines")
    said("/checks/mat", length="150")
    added = submit(client, "/people/add", name="A. Name", **PASSWORDS)
    assert 'id="secret"' in added.text and 'id="secret"' not in client.get(added.url).text
    said("/people/add", name="B. Name", roles="analyst", **PASSWORDS)

    said("/sign-in", name="B. Name", password="a few words")
    said("/checks/balance", grams="500,02")
    details = lab.DETAILS | {"mass_g": PADDY_G, "tsw_g": 24.6, "scheme": "philippines", "factors": "all"}
    said("/new-lot", lot="L2", **details | {"variety": "Nàng Hương"})
    no_mat = send_picture(
        client, lab.write_frames(tmp_path / "bare", [0]).joinpath("0.png").read_bytes(), lot="L2"
    )
    assert no_mat.json()["detail"].endswith("Photograph the whole sheet, with its four corners.")
    said(link_to(client.get("/lots/L2"), "Waive it"), reason="It is a trial photo")
    paddy_plates(tmp_path / "plates")
    send_picture(client, (tmp_path / "plates/1.png").read_bytes(), lot="L2").raise_for_status()
    page = client.get("/lots/L2/tiles", params={"count": 200}).json()
    client.post(
        "/lots/L2/clear",
        json={"ticket": page["ticket"], "ids": [each["seed"]["id"] for each in page["tiles"]]},
    )
    weighed = said(
        "/lots/L2/purity",
        sample="70.04",
        cultivated="69.12",
        other_crop="0",
        weed_seed="0.021",
        inert="0.874",
    )
    assert "✓ Pass" in weighed and "Issue the report" not in weighed

    said("/sign-in", name="A. Name", password="a few words")
    assert "Issued report SIM-" in said("/lots/L2/issue", password="a few words")
    report = client.get("/lots/L2/report.pdf").content
    assert all(
        words in lab.pdf_text(report) for words in ("PASS", "Nàng Hương", "It is a trial photo", "B. Name")
    )
    assert "✓ sent.pdf is report SIM-" in said("/office/verify-report", {"file": ("sent.pdf", report)})
    charts = client.get(link_to(submit(client, "/office/qa"), "Open "))
    assert "Quality assurance batch report" in lab.pdf_text(charts.content)
    assert "✓" in said("/office/backup", folder=str(tmp_path / "stick"))
    assert "all is whole" in said("/office/verify", file=str(tmp_path / "stick"))


def test_lots_come_in_and_go_out_as_files(client, records):
    table = "Arrivals;;\nLOT NO.;Sample mass (g);Grower\nA1;500,2;=1+1\nA2;heavy;\n"
    imported = text_of(submit(client, "/office/import", {"file": ("../arrivals.csv", table)}))
    assert "Not used: arrivals.csv" in imported and get_lot(records, "A1").mass_g == 500.2
    exported = client.get(link_to(submit(client, "/office/export", file="csv"), "Open "))
    assert "attachment" in exported.headers["content-disposition"] and "\nA1," in exported.text


def test_a_report_can_be_issued_with_no_verdict_only_on_purpose(client, records):
    lab.finished_lot(records)
    assert "Issue with no verdict" in client.get("/lots/L1").text
    assert submit(client, "/lots/L1/issue", signer="Sam").status_code == 422
    assert "No verdict Report SIM-" in text_of(submit(client, "/lots/L1/issue", signer="Sam", anyway="yes"))


def test_search_ignores_accents_finds_replaced_reports_and_opens_only_a_whole_match(client, ready):
    first = issue_report(ready, lab.finished_lot(ready, "L17", variety="Nàng Hương", grower="Đức"), "Sam")
    amend_report(ready, "L17", "A slip")
    issue_report(ready, "L17", "Sam")
    open_lot(ready, "Lô 2")

    def opened(search):
        return client.get("/lots", params={"search": search, "go": 1}).headers.get("location")

    assert {opened(each) for each in ("nang HUONG", "duc", first.number, "l17")} == {"/lots/L17"}
    assert opened("lo 2") == "/lots/L%C3%B4%202"
    assert opened("L1") is None and "L17" in client.get("/lots", params={"search": "L1"}).text


def test_lists_have_pages_and_dates(client, records):
    names = [open_lot(records, f"N{number}").name for number in range(53)]
    pages = [client.get("/lots"), client.get(link_to(client.get("/lots"), "Older"))]
    assert [name for page in pages for name in re.findall('href="/lots/(.*?)"', page.text)] == names[::-1]
    assert str(get_lot(records, "N0").tested_on) in pages[1].text


@lab.BOTH_DATABASES
def test_only_an_empty_lot_is_renamed_or_removed(client, records):
    change_lab(records, scheme="small")
    for name in ("L1", "L2", "L3"):
        open_lot(records, name, **lab.DETAILS)
    lab.take(records, "L1", 0)
    assert "on file already" in text_of(submit(client, "/lots/L2/rename", lot="l3"))
    assert submit(client, "/lots/L2/rename", lot="..").url.raw_path.startswith(b"/lots/%252E%252E?")
    submit(client, "/lots/L3/remove")
    for step in ("rename", "remove"):
        assert "stays on file" in text_of(submit(client, f"/lots/L1/{step}", lot="L4"))
    assert "Remove" not in client.get("/lots/L1").text
    assert [bool(lot_named(records, name)) for name in ("L1", "L2", "..", "L3")] == [True, False, True, False]
    assert audit_trail(records)[-1].action == "removed lot" and not verify_records(records).faults


@given(st.text(min_size=1) | st.text("./%2Ff?#\\", min_size=1))
def test_any_name_comes_back_from_its_address(name):
    path = unquote(urlsplit(urljoin("http://station/", lot_address(name, "/gallery"))).path)
    match, found = Route(f"{LOT}/gallery", print).matches({"type": "http", "method": "GET", "path": path})
    assert match is Match.FULL and found["path_params"] == {"lot": name}
