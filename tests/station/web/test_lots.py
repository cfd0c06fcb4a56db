"""The lists, a lot's page and its forms in Chromium. Each answer of the server is late."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from station.core.io.pictures import write_picture
from station.inspection.lots.history import list_reports
from station.inspection.lots.register import edit_lot, get_lot, open_lot
from station.inspection.lots.unused_files import open_files
from tests import lab
from tests.browsers import MAY_DECIDE, PHONE, PHONE_ON_ITS_SIDE
from tests.clocks import wait_for
from tests.staff import password_of
from tests.station.web.analysts import poured_lot

AXE = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"


def test_a_photo_goes_into_the_lot_that_was_just_started_and_a_name_on_file_is_refused(
    arrive, ready, line, tmp_path
):
    open_lot(ready, "L1", **lab.DETAILS | {"grower": ""})
    [photo] = lab.write_frames(tmp_path / "photos", [0]).iterdir()
    ana = arrive("/lots/L1")
    ana.open("l", "")
    ana.follow("New lot")
    ana.fill(lot="l1", mass_g="0.9", grower="South")
    ana.see(".field:has([name=lot]) #refusal", "on file already")
    with ana.page.expect_event("load"), line.holding("POST") as held:
        ana.fill(lot="L2")
        wait_for(lambda: held)
        assert ana.page.locator("[data-send]").count() == 0
    with line.holding("PUT") as held:
        ana.send(photo)
        ana.wait("body[data-held]")
        ana.press("l")
    ana.see("#notice", "Plate 1 is stored")
    assert [(each.trays, each.grower) for each in (get_lot(ready, "L1"), get_lot(ready, "L2"))] == [
        (0, ""),
        (1, "South"),
    ]


def test_no_row_moves_while_a_colleague_saves(arrive, ready):
    for name in ("L1", "L2", "L3"):
        open_lot(ready, name, **lab.DETAILS)
    ana = arrive("/", PHONE)
    link = ana.page.get_by_role("link", name="L2")
    link.scroll_into_view_if_needed()
    box = link.bounding_box()
    open_lot(ready, "L4")
    edit_lot(ready, "L3", seed_class="")
    ana.see("#lot-list", "has no class")
    expect(ana.page.locator("#changed")).to_be_visible()
    ana.page.touchscreen.tap(box["x"] + 5, box["y"] + box["height"] / 2)
    ana.see("h1", "Lot L2")


def test_each_refused_photo_keeps_its_picture_and_reason_and_is_waived_or_sent_again_alone(
    arrive, ready, tmp_path
):
    open_lot(ready, "L1", **lab.DETAILS)
    good, again = sorted(lab.write_frames(tmp_path / "photos", [0, 1]).iterdir())
    write_picture(empty := tmp_path / "empty.png", lab.frame(0)[:20, :40].repeat(12, 0).repeat(12, 1), True)
    (notes := tmp_path / "notes.jpg").write_text("no picture")
    ana = arrive("/lots/L1")
    ana.send(empty, good, notes)
    ana.see("#notice", "1 of 3 pictures are stored")
    ana.page.reload()
    ana.see(".refused >> nth=0", "No seed is in the picture")
    assert (
        ana.page.eval_on_selector(".refused img", "shown => shown.decode().then(() => shown.naturalWidth)")
        == 480
    )
    ana.follow("Waive it", ".refused >> nth=1")
    ana.see("h1", "Waive notes.jpg?")
    ana.answer(reason="It is no photo")
    assert [Path(each.source).name for each in open_files(ready, "L1")] == ["empty.png"]
    ana.send(again, button=".refused label:not(.camera)")
    ana.see("#notice", "Plate 2 is stored")
    assert open_files(ready, "L1") == []


def test_an_issue_that_is_under_way_cannot_be_cancelled_and_one_that_is_not_can(arrive, ready, line):
    lab.finished_lot(ready)
    ana = arrive("/lots/L1/issue")
    ana.page.fill("[name=signer]", "Sam")
    ana.follow("Cancel")
    assert list_reports(ready, "L1") == []
    ana.follow("Issue the report")
    with line.holding("POST") as held:
        ana.fill(signer="Sam")
        wait_for(lambda: held)
        expect(ana.page.get_by_text("Cancel")).to_be_hidden()
    ana.see("#said", "Issued report SIM-")
    ana.follow("Amend")
    ana.answer(reason="The customer is another")
    ana.follow("Withdraw")
    ana.answer(reason="It is the wrong sample")
    ana.see("#reports", "WITHDRAWN")


@pytest.mark.parametrize("device", [PHONE, PHONE_ON_ITS_SIDE], ids=["upright", "sideways"])
def test_a_refusal_is_in_view_at_its_field_and_a_colleagues_change_stays(arrive, ready, device):
    open_lot(ready, "L1", **lab.DETAILS)
    ana = arrive("/lots/L1/edit", device)
    edit_lot(ready, "L1", customer="Delta")
    ana.fill(tsw_g="2500", remarks="Damp")
    expect(ana.page.locator(".field:has([name=tsw_g]) #refusal")).to_be_in_viewport(ratio=1)
    ana.answer(tsw_g="24")
    lot = get_lot(ready, "L1")
    assert (lot.tsw_g, lot.remarks, lot.customer) == (24, "Damp", "Delta")


def test_each_person_is_offered_their_own_work_and_leaves_nothing_on_show(arrive, ready, line, request):
    poured_lot(ready, "Lot-77", plates=1)
    request.getfixturevalue("staff")
    otto = arrive("/lots/Lot-77/gallery")
    assert "Lot-77" not in otto.page.content() + otto.page.url
    otto.answer(name="otto", password=password_of("Otto"))
    otto.tiles()
    otto.see("#decisions", "Only an analyst")
    expect(otto.page.locator("#clear")).to_be_hidden()
    otto.open("r", "")
    with otto.page.expect_event("load"), line.holding("POST /sign-out"):
        otto.page.get_by_role("button", name="Sign out").click()
        assert "Lot-77" not in otto.page.title() + otto.page.inner_text("body")
    otto.page.go_back()
    otto.wait(".signed-out")
    assert "Lot-77" not in otto.page.content() + otto.page.url + otto.page.evaluate(
        "JSON.stringify(sessionStorage)"
    )


def test_a_short_count_passes_once_the_plates_are_tallied(arrive, ready):
    open_lot(ready, "L1", **lab.DETAILS | {"mass_g": 6.175})
    for number in range(20):
        lab.take(ready, "L1", number)
    lab.review_truly(ready, "L1")
    ana = arrive("/lots/L1", PHONE)
    for answers, then in (
        ({"plates": "21"}, "but fewer count"),
        ({"plates": "20", "reason": "One cup was empty"}, "✓ Pass"),
    ):
        ana.follow("It is used up")
        ana.answer(**answers)
        ana.see("main", then)


@pytest.mark.skipif(not AXE.is_file(), reason="axe-core is not installed; `npm install` does that")
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_pages_have_labels_and_enough_contrast(arrive, ready, line, theme):
    poured_lot(ready, plates=1)
    line.delay_s = 0
    ana, faults = arrive("/", {"color_scheme": theme}), {}
    paths = ["/", "/new-lot", "/lots/L1", "/lots/L1/gallery", "/lots/L1/plates/1"]
    for path in paths + ["/start", "/checks", "/teach", "/office", "/people"] * (theme == "light"):
        ana.go(path)
        if ana.page.locator("#seed").count():
            ana.wait(MAY_DECIDE)
        ana.page.evaluate(AXE.read_text("utf-8"))
        found = ana.page.evaluate("axe.run({runOnly: ['wcag2a', 'wcag2aa', 'wcag21aa']})")["violations"]
        faults |= {(path, each["id"]): each["nodes"][0]["html"] for each in found}
    assert faults == {}
