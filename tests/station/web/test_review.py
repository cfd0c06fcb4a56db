"""The gallery and the plate in Chromium. Each answer of the server is late."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from db.codes import Decision
from fixtures.simulator.pouring import simulate_pour
from fixtures.simulator.scene import render
from station.core.io.pictures import write_picture
from station.inspection.lots.history import audit_trail
from station.inspection.lots.register import edit_lot, get_lot, open_lot
from station.inspection.people.accounts import set_password
from station.inspection.records.store import change_lab
from station.inspection.review import decisions, dishes, picking
from station.inspection.screening.intake import Intake
from tests import lab, planting
from tests.browsers import MAY_CLEAR, MAY_DECIDE, PHONE, PHONE_ON_ITS_SIDE, TABLET
from tests.clocks import wait_for
from tests.staff import password_of
from tests.station.web.analysts import Analyst, decisions_in, poured_lot
from tests.station.web.servers import serving

GALLERY, PLATE = "/lots/L1/gallery", "/lots/L1/plates/1"
SMALL_WINDOW = {"viewport": {"width": 1000, "height": 520}}


@pytest.fixture
def five_factors(ready):
    return poured_lot(ready, plates=1, scheme="philippines", factors="all")


def test_two_analysts_take_a_lot_to_its_report_though_the_server_stops(browser, ready, line):
    seeds = poured_lot(ready)
    with serving(ready, line) as server:
        address = server.gate.address
        ana, ben = Analyst(browser, address), Analyst(browser, address, TABLET)
        for analyst, name in ((ana, "Ana"), (ben, "Ben")):
            analyst.go("/sign-in")
            analyst.answer(name=name)
            analyst.follow("L1")
            analyst.open("g", "#go-gallery")
        ana.wait(MAY_DECIDE)
        ana.open("m", "#go-plate")
        ana.see("#reasons", "darker")
        ana.decide("w")
        ben.see(f"#tile-{seeds[0].id}", "W Weedy")
        ana.wait(f"#seed[data-shown='{seeds[1].id}']")
    ana.page.wait_for_selector("#offline:visible")
    ana.decide("a")
    ana.wait(f"#pick-{seeds[1].id}.saving")
    assert not any(seed.aside_number for seed in decisions.queue(ready, "L1"))

    with serving(ready, line, urlsplit(address).port):
        ana.see("#notice", "under number 1")
        ben.see(f"#tile-{seeds[1].id}", "Aside as 1")
        shown = len(ben.tiles())
        ben.clear()
        ben.see("#notice", f"Cleared {shown - 2}.")
        assert get_lot(ready, "L1").waiting == 36 - shown + 1
        ben.decide("u")
        ben.see("#clear", f"Clear {shown - 2} as cultivated")
        assert (get_lot(ready, "L1").confirmed, get_lot(ready, "L1").waiting) == (1, 35)
        for _ in range(-(-36 // shown)):
            ben.clear()
        ben.see("#empty", "1 still wait")
        ben.follow("Show them")
        ben.decide("c")
        ana.see("#counts", "✓ Pass")
        ana.open("r", "#go-lot")
        ana.open("i", "")
        ana.answer(signer="Sam")
        ana.see(".headline", "Report SIM-")
        report = lab.pdf_text(ana.page.request.get(f"{ana.origin}/lots/L1/report.pdf").body())
        ben.see("#decisions", "frozen")
        ana.leave()
        ben.leave()
    assert "PASS" in report and "Ana, Ben" in report
    decided = [entry.person for entry in audit_trail(ready, "L1") if entry.action == "decided"]
    assert decided[0] == "Ana" and set(decided[1:]) == {"Ben"}


def test_quick_keys_mark_the_seeds_that_were_chosen_and_none_is_dropped(arrive, ready, line):
    seeds, ana = poured_lot(ready), arrive(GALLERY)
    ana.choose(seeds[2], 3)
    ana.wait(MAY_CLEAR)
    shown = ana.tiles()
    with line.holding("POST") as held:
        ana.press("w", "ArrowRight", "ArrowRight", "w", "Enter")
        wait_for(lambda: held)
        assert decisions_in(ready) == {seeds[2].id: "weedy"}
    ana.see("#notice", f"Cleared {len(shown) - 2}.")
    assert decisions_in(ready) == dict.fromkeys(shown, "cultivated") | {
        seeds[2].id: "weedy",
        seeds[4].id: "weedy",
    }


def test_a_page_is_not_cleared_behind_a_mark_that_came_too_early(arrive, ready, line, five_factors):
    with line.holding(r"GET .*/seeds/\d+"):
        ana = arrive(GALLERY)
        ana.wait(MAY_CLEAR)
        ana.press("w", "Enter")
        ana.see("#notice", "not taken, so nothing is cleared")
    assert decisions_in(ready) == {}


def test_a_page_is_not_cleared_behind_a_mark_that_was_given_up(arrive, ready, line, five_factors):
    ana = arrive(GALLERY)
    ana.wait(MAY_CLEAR)
    ana.wait(MAY_DECIDE)
    with line.holding("POST") as held:
        ana.press("s", "Enter")
        wait_for(lambda: held)
    ana.see("dialog[open]", "Which species?")
    ana.press("Escape")
    ana.see("#notice", "not recorded. Given up, and to be taken again: the clearing of a page.")
    assert decisions_in(ready) == {}


def test_no_key_acts_on_a_seed_that_undo_a_question_or_another_page_is_about_to_replace(
    arrive, ready, line, five_factors
):
    first, second = (seed.id for seed in five_factors[:2])
    ana = arrive(PLATE)
    ana.decide("w")
    ana.press("w")
    ana.see("#notice", "Weedy.")
    ana.wait(MAY_DECIDE)
    with line.holding("POST") as held:
        ana.press("u", "u", "w")
        wait_for(lambda: held)
    ana.wait(f"{MAY_DECIDE}[data-shown='{first}']")
    assert decisions_in(ready) == {}

    with line.holding("POST") as held:
        ana.press("s", "ArrowRight", "i")
        wait_for(lambda: held)
    ana.wait(f"body:has(dialog[open]) #seed[data-shown='{first}']")
    ana.fill(species="Echinochloa")
    ana.page.check("dialog [name=sure]")
    ana.fill()
    ana.see("#notice", f"to be taken again: plate 1, {five_factors[2].place} as inert matter")
    ana.wait(f"{MAY_DECIDE}[data-shown='{second}']")
    with ana.page.expect_event("load"):
        ana.page.evaluate("for (const key of 'gw') dispatchEvent(new KeyboardEvent('keydown', { key }))")
    assert decisions_in(ready) == {first: "weed_seed"}


def test_marks_that_a_sign_out_cut_off_are_named_to_their_analyst(arrive, ready, line, request):
    seeds = poured_lot(ready, plates=1)
    people = request.getfixturevalue("staff")
    ana = arrive(GALLERY)
    ana.answer(name="Ana", password=password_of("Ana"))
    ana.wait(MAY_DECIDE)
    with line.holding("POST .*decide") as held:
        ana.press("w", "ArrowRight", "w")
        wait_for(lambda: held)
        set_password(people.mia, "Ana", "another password")
        ana.wait(".signed-out")
    assert "L1" not in ana.page.content()
    ana.answer(name="Ana", password="another password")
    ana.see("#unsaved", f"Lot L1: plate 1, {seeds[1].place} as weedy")


def test_deciding_a_weed_seed_again_keeps_its_species(arrive, ready, five_factors):
    decisions.decide(ready, five_factors[0].id, "weed_seed", species="Echinochloa crus-galli", sure=True)
    ana = arrive(f"{GALLERY}?shelf=finds")
    ana.decide("s")
    expect(ana.page.locator("dialog [name=species]")).to_have_value("Echinochloa crus-galli")
    ana.fill()
    ana.see("#notice", "Weed seed.")
    decisions.decide(ready, five_factors[0].id, "weed_seed")
    assert picking.read_seed(ready, "L1", five_factors[0].id).species == "Echinochloa crus-galli"


def test_a_held_key_decides_once(arrive, ready):
    seeds, ana = poured_lot(ready), arrive(GALLERY, SMALL_WINDOW)
    shown = len(ana.tiles())
    assert 2 * shown < len(seeds)
    for key, state, decided in (("Enter", MAY_CLEAR, shown), ("c", MAY_DECIDE, shown + 1)):
        for _ in range(3):
            ana.wait(state)
            ana.page.keyboard.down(key)
        ana.page.keyboard.up(key)
        ana.wait(state)
        assert len(decisions_in(ready)) == decided
        ana.go(PLATE if shown < 12 else "/lots/L1/plates/2")


def test_a_square_a_number_and_a_label_each_choose_their_own_suspect(arrive, ready):
    change_lab(ready, spot_check_share=0.2)
    open_lot(ready, "L1", **lab.DETAILS)
    tray = lab.store(Intake(ready, "L1", None, mm_per_px=0.1), render(simulate_pour(0, 200)))
    suspects, ana = picking.on_tray(ready, tray), arrive(PLATE)
    ana.wait("#plate[data-shown]")
    squares = [seed.place for seed in suspects]
    # Each is the one suspect of a square in which an earlier seed lies too.
    alone = [
        (number, seed)
        for number, seed in enumerate(suspects, 1)
        if squares.count(seed.place) == 1
        and seed.number > min(each.number for each in picking.seeds_at(ready, "L1", 1, seed.place))
    ][:4]
    assert len(alone) == 4
    for number, seed in alone:
        for typed in (seed.place, str(number)):
            ana.press("f", *typed, "Enter")
            ana.wait(f"#pick-{seed.id}[aria-selected=true]")
    labelled = 0
    for seed in suspects[:12]:
        ana.press("z")
        if (label := ana.page.locator(f"#labels [data-id='{seed.id}']")).count():
            box, labelled = label.bounding_box(), labelled + 1
            ana.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            assert ana.page.get_attribute("#picks [aria-selected=true]", "data-id") == str(seed.id)
    assert labelled > 8


@pytest.mark.parametrize("device", [PHONE, PHONE_ON_ITS_SIDE, TABLET], ids=["upright", "sideways", "tablet"])
def test_small_screens_show_the_seeds_the_plate_and_five_factors_buttons(arrive, five_factors, device):
    ana = arrive(GALLERY, device)
    assert len(ana.tiles()) >= 4
    assert min(each.bounding_box()["width"] for each in ana.page.locator(".tile img").all()) > 60
    spills = """all => all.filter(
        (each) => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight
    ).length"""
    assert ana.page.locator("#decisions button").count() == 10
    assert ana.page.eval_on_selector_all("#decisions button, body", spills) == 0
    ana.open("m", "#go-plate")
    assert ana.page.locator("#glass").bounding_box()["height"] > 200
    ana.follow("Pick")
    ana.wait("#plate[data-shown]")
    photo, form = (ana.page.locator(part).bounding_box() for part in ("#photo", "#picking"))
    assert photo["x"] + photo["width"] <= form["x"] or photo["y"] + photo["height"] <= form["y"]


def test_seeds_that_are_too_small_to_judge_are_not_cleared(arrive, ready):
    poured_lot(ready, plates=1)
    ana = arrive(GALLERY, TABLET | {"viewport": {"width": 844, "height": 172}})
    ana.clear()
    ana.see("#notice", "too small here to be judged")
    ana.press("c")
    ana.see("#notice", "not shown large enough")
    assert decisions_in(ready) == {}


def test_finds_are_counted_alike_everywhere_and_paged_without_a_gap(arrive, ready):
    seeds = poured_lot(ready)
    for seed in seeds[:23]:
        decisions.decide(ready, seed.id, "weedy")
    decisions.decide(ready, seeds[23].id, "other", sure=True)
    dishes.record_peel(
        ready,
        "L1",
        dishes.pick(ready, "L1", 3).number,
        dishes.Peel({Decision.WEEDY: 2, Decision.CULTIVATED: 10}),
    )
    ana = arrive("/lots/L1", SMALL_WINDOW)
    assert ana.page.locator("#plates tbody td:nth-child(4)").all_inner_texts() == ["12", "11", "2"]
    ana.go(f"{GALLERY}?shelf=finds")
    for part, text in (("#counts", "25 finds"), ("#shelf", "Finds (25)"), ("#untiled", ": 2.")):
        ana.see(part, text)
    paged = ana.tiles()
    decisions.decide(ready, paged[0], "cultivated", reason="It is white when peeled")
    while ana.page.is_enabled("#page-on"):
        ana.press("PageDown")
        paged += ana.tiles()
    assert paged == [seed.id for seed in seeds[:23]]


def test_back_reload_and_switching_views_keep_the_place(arrive, ready):
    poured_lot(ready)
    ana = arrive(GALLERY, SMALL_WINDOW)
    ana.tiles()
    ana.press("PageDown")
    page = ana.tiles()
    ana.press("ArrowRight", "w")
    ana.wait(f"body:not([aria-busy]) #tile-{page[1]}.find")
    ana.page.wait_for_url(f"**seed={page[1]}")
    ana.page.reload()
    assert ana.tiles() == page
    for come_back in (ana.page.go_back, lambda: ana.open("g", "")):
        ana.open("m", "")
        ana.wait(f"#plate #pick-{page[1]}[aria-selected=true]")
        come_back()
        assert ana.tiles() == page
        ana.wait(f"#tile-{page[1]}[aria-selected=true]")


def test_slips_are_asked_again_and_corrected(arrive, ready):
    lab.check(ready, good=False)
    seeds, ana = poured_lot(ready), arrive(PLATE)
    ana.decide("o")
    ana.see("dialog[open]", "counts for nothing")
    ana.fill()
    ana.page.click("dialog form:not([aria-busy]) .cancel")
    ana.see("#notice", "not recorded")
    assert get_lot(ready, "L1").others == 0
    ana.choose(seeds[0], 1)
    ana.decide("o")
    ana.page.check("dialog [name=sure]")
    ana.fill()
    ana.see("#notice", "Other.")
    ana.decide("u")
    ana.see("#notice", "Took back 'other' for seed 1:1")
    dishes.pick(ready, "L1", 1)
    ana.open("r", "#go-lot")
    ana.follow("Peel", "#dishes")
    ana.answer(weedy="0", cultivated="12")
    ana.follow("Count again")
    ana.answer(weedy="1", cultivated="11", reason="One is pale red")
    ana.see("#dishes", "1 red, 11 not red")
    decisions.clear(ready, "L1", [seed.id for seed in seeds])
    ana.follow("Correct a mistyped check")
    ana.answer(grams="500,03", reason="The comma slipped")
    ana.see("#counts", "✓ Pass")


def test_the_plate_outlines_and_names_what_was_set_aside(arrive, ready):
    open_lot(ready, "L1", **lab.DETAILS)
    frame, _ = planting.plant(planting.Planted(planting.HULLS[0], place="on a rim"))
    lab.store(Intake(ready, "L1", None, mm_per_px=1 / planting.PX_PER_MM), frame)
    ana = arrive("/lots/L1")
    ana.open("m", "#go-plate")
    ana.see("#labels", "Scenery: rim or table at the edge")
    photo, rim = (ana.page.locator(part).bounding_box() for part in ("#photo", "#scenery .line"))
    assert rim["height"] / photo["height"] == pytest.approx(planting.RIM_PX / planting.SIZE[1], abs=0.03)


def test_a_phone_starts_a_lot_sends_a_picture_taps_an_unflagged_seed_and_peels(arrive, ready, tmp_path):
    name = "<img src=x onerror=alert(1)> & #7/%2F?"
    change_lab(ready, scheme="small")
    write_picture(tmp_path / "<b>.png", lab.frame(0, 2), simulated=True)
    ana = arrive("/", TABLET)
    ana.follow("New lot")
    ana.answer(lot=name, mass_g="0,9 g")
    ana.see("h1", f"Lot {name}")
    edit_lot(ready, name, remarks="</dd><script>alert(2)</script>")
    ana.see("#details", "</dd><script>alert(2)</script>")
    assert ana.page.locator("img[src=x], main script").count() == 0
    with ana.page.expect_file_chooser() as chooser:
        ana.page.tap("#photos .camera")
    assert chooser.value.element.get_attribute("capture") == "environment"
    chooser.value.set_files(tmp_path / "<b>.png")
    ana.see("#notice", "12 seeds, 2 to review")
    ana.open("m", "#go-plate")
    ana.see("#picks", "2")
    # The last seed is drawn at (390, 370) of 480 × 410.
    photo = ana.page.locator("#photo").bounding_box()
    ana.page.touchscreen.tap(
        photo["x"] + photo["width"] * 390 / 480, photo["y"] + photo["height"] * 370 / 410
    )
    ana.wait(f"#seed[data-shown='{decisions.find_seed(ready, name, 1, '12').id}']")
    assert ana.page.locator("#photo").bounding_box()["width"] > 2 * photo["width"]
    ana.decide("w")
    ana.see("#counts", "1 find")
    ana.follow("Pick")
    ana.answer()
    ana.follow("Peel dish 1")
    ana.answer(weedy="2", cultivated="0")
    ana.see("#counts", "3 finds")
