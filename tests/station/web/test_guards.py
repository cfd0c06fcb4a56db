import mimetypes
import re
import sqlite3
import ssl
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from station.common.errors import StationError
from station.core.io.pictures import Picture, encode, on_mat, write_picture
from station.inspection.certification.verdict import lot_status
from station.inspection.lots.register import get_lot, open_lot
from station.inspection.lots.unused_files import open_files
from station.inspection.people.accounts import set_password
from station.inspection.records.store import change_lab
from station.inspection.reporting.issuing import issue_report
from station.inspection.review import decisions
from station.inspection.teaching.known_seeds import ANY_WEEDY, TeachingSet
from station.web import app, pictures, sign_ins
from station.web.serving import BenchServer, LabNetwork
from tests import lab
from tests.mats import laid, poured
from tests.staff import password_of
from tests.station.web.servers import client_of, send_picture, serving, submit, text_of

OF_THE_TERMINAL = r" --[a-z]|\bF\d\b(?! \+)|[Pp]ress [a-z]\b|`seedstation"


@pytest.fixture
def server(records):
    open_lot(records, "L1", **lab.DETAILS)
    with serving(records, model=lab.model()) as running:
        yield running


def every_route():
    return [route for router in (*app.PAGE_ROUTERS, app.api.router) for route in router.routes]


def test_no_get_changes_the_records_or_a_file(ready):
    issue_report(ready, lab.finished_lot(ready, "L0"), "Sam")
    open_lot(ready, "L1", **lab.DETAILS)
    for number in range(3):
        lab.take(ready, "L1", 20 + number, weedy=2 * (number == 0))
    seeds = decisions.queue(ready, "L1")
    for seed in seeds:
        decisions.decide(ready, seed.id, "weedy")
    open_lot(ready, "L2", **lab.DETAILS | {"scheme": "philippines"})
    lab.take(ready, "L2", 30, weedy=1)

    def state():
        with closing(sqlite3.connect(ready.db.file)) as database:
            rows = list(database.iterdump())
        # Readers too touch the database's own side files.
        files = [each for each in ready.home.rglob("*") if not each.name.startswith(ready.db.file.name)]
        return rows, {each: each.is_file() and (each.read_bytes(), each.stat().st_mtime_ns) for each in files}

    with serving(ready, model=lab.model()) as server, closing(client_of(server)) as client:
        send_picture(client, encode(np.full((300, 300, 3), 230, np.uint8)), lot="L2")
        [refused] = open_files(ready, "L2")
        TeachingSet(ready, "known").add_photo(on_mat(Picture(laid(poured(0, 9)), Path("a.png"))), ANY_WEEDY)
        before, answered = state(), set()
        paths = {route.path for route in every_route() if "GET" in route.methods} | {"/api/openapi.json"}
        # A stream has no end, and a job is read from memory.
        paths = {path for path in paths if not path.startswith(("/events", "/jobs"))}
        query = {"number": 1, "ids": seeds[0].id, "draft": True, "place": "1", "source": refused.source}
        for path in paths:
            names = {"/teach": "known", "/people/change": "", "/lots/{lot:name}/waive": refused.source}
            name = next((name for start, name in names.items() if path.startswith(start)), "")
            for lot in ("L0", "L1", "L2") if "{lot" in path else ("",):
                asked = re.sub("{lot:.*?}", lot, path).format(number=1, seed_id=seeds[0].id)
                own = {"number": ""} if path.endswith(".pdf") else {}
                answer = client.get(asked, params=query | own | {"name": name}, follow_redirects=True)
                assert answer.status_code < 500
                if "html" in answer.headers["content-type"]:
                    assert not re.search(OF_THE_TERMINAL, text_of(answer))
                answered |= {path} if answer.is_success else set()
        # This lab has no accounts and keeps no library, and only a manager's page could name one.
        assert paths - answered == {"/people/change", "/teach/use", "/teach/validate"} and len(paths) > 60
        assert state() == before


def test_a_form_takes_no_field_but_its_own_and_no_typed_path_for_an_upload(server, records, tmp_path):
    (tmp_path / "lots.csv").write_text("Lot\nL9\n")
    with closing(client_of(server)) as client:
        submit(client, "/start/lab", name="North Lab", printer="other").raise_for_status()
        assert "'File' is empty" in text_of(submit(client, "/office/import", file=str(tmp_path / "lots.csv")))
        assert client.get("/checks/balance", params={"back": "//other.example"}).status_code == 422
    assert (records.lab.name, records.lab.address, records.lab.printer) == ("North Lab", "2 Field Road", "")


def test_only_the_stations_own_browser_names_a_path_there(server, records, tmp_path, monkeypatch):
    first, other = tmp_path / "first", tmp_path / "other"
    with closing(client_of(server)) as client:
        with monkeypatch.context() as elsewhere:
            elsewhere.setattr("station.web.pages.is_at_station", lambda _: False)
            assert submit(client, "/office/backup", folder=str(first)).status_code == 403
        submit(client, "/office/backup", folder=str(first)).raise_for_status()
        monkeypatch.setattr("station.web.pages.is_at_station", lambda _: False)
        submit(client, "/office/backup", folder=str(other)).raise_for_status()
        submit(client, "/office/settings", balance_port="loop://", contact="0917").raise_for_status()
        assert "Training set" not in text_of(client.get("/office"))
    assert first.is_dir() and not other.exists()
    assert (records.lab.balance_port, records.lab.contact) == ("", "0917")


def test_every_route_needs_the_key(server):
    with closing(client_of(server, key=False)) as stranger:
        answers = {
            stranger.request(*route.methods, re.sub("{.*?}", "1", route.path), params={"key": "é"})
            for route in every_route()
        }
        assert len(answers) > 100 and {answer.status_code for answer in answers} == {401}
        assert stranger.get("/api/lots", params={"key": server.gate.key}).status_code == 200


def test_scripts_have_their_type_whatever_the_system_says(records):
    mimetypes.add_type("text/plain", ".js")
    with serving(records) as server, closing(client_of(server)) as client:
        script = re.search('src="(.*?)"', client.get("/start").text)[1]
        assert client.get(script).headers["content-type"].startswith("text/javascript")


def test_it_listens_on_loopback_with_a_private_key_that_lasts_until_it_is_renewed(records):
    with serving(records) as first, serving(records) as second, serving(records, new_key=True) as third:
        assert first.gate.address.startswith("http://127.0.0.1:")
        assert first.gate.key == second.gate.key != third.gate.key
        once = first.gate.single_address("/start")
        assert [client_of(first, key=False).get(once).status_code for _ in range(2)] == [200, 401]
    assert {path.stat().st_mode & 0o077 for path in (records.home / "keys").iterdir()} == {0}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_and_hosts_can_neither_act_nor_read(server, headers):
    with closing(client_of(server)) as client:
        assert client.post("/api/lots", json={"lot": "New"}, headers=headers).status_code == 403
        assert (
            client.post(
                "/new-lot", data={"lot": "New"}, headers=headers | {"Sec-Fetch-Dest": "document"}
            ).status_code
            == 403
        )
        assert client.get("/lots/L1/report.pdf", headers=headers).status_code == 403
        assert [row["lot"] for row in client.get("/api/lots").json()] == ["L1"]
        assert client.get("/").headers["content-security-policy"].startswith("default-src 'self';")


def test_a_picture_is_screened_once_and_a_bad_or_huge_one_is_refused(records, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_PICTURE_BYTES", 1_000_000)
    open_lot(records, "L1", **lab.DETAILS)
    write_picture(tmp_path / "a.png", lab.frame(0, 1), simulated=True)
    with serving(records, model=lab.model()) as server, closing(client_of(server)) as client:

        def send(content):
            return send_picture(client, content, "../a.png")

        assert "12 seeds, 1 to review" in send((tmp_path / "a.png").read_bytes()).json()["said"]
        assert "counts once" in send((tmp_path / "a.png").read_bytes()).json()["detail"]
        assert send(b"notes").json()["detail"].startswith("a.png: ")
        for huge in (
            send(bytes(1_000_001)),
            send(bytes(100_000) for _ in range(11)),
            client.post("/api/lots", json={"lot": "x" * 200_000}),
        ):
            assert huge.status_code == 413 and "MB, which is the most" in huge.json()["detail"]
    assert get_lot(records, "L1").trays == 1


def test_a_refused_picture_holds_back_the_pass_until_its_plate_is_said_to_be_taken_again(ready, tmp_path):
    lab.finished_lot(ready)
    with serving(ready, model=lab.model()) as server, closing(client_of(server)) as client:

        def send(content, retakes=None):
            """Each has the one name that some phones give all their photos."""
            send_picture(client, content, retakes=retakes)
            return [each.source for each in open_files(ready, "L1")]

        [refused] = send(b"cut short")
        assert lot_status(ready, "L1").verdict == "none"
        assert send(b"cut short again", retakes=refused) == [refused]
        other, again = sorted(lab.write_frames(tmp_path / "photos", (5, 6)).iterdir())
        assert send(other.read_bytes()) == [refused]
        assert send(other.read_bytes(), retakes=refused) == [refused]
        assert send(again.read_bytes(), retakes=refused) == []


def test_a_person_who_leaves_the_page_is_signed_out_though_it_goes_on_asking(ready, staff, monkeypatch):
    clock = SimpleNamespace(time=lambda: 0.0)
    monkeypatch.setattr(sign_ins, "time", clock)
    with serving(ready) as server, closing(client_of(server)) as client:

        def is_in(minute, touched):
            clock.time = lambda: 60.0 * minute
            return (client.post("/active") if touched else client.get("/lots")).is_success

        client.post("/sign-in", data={"name": "Ana", "password": password_of("Ana")})
        assert [is_in(14, True), is_in(28, False), is_in(30, True)] == [True, True, False]
        with client.stream("GET", "/events") as news:
            assert next(news.iter_lines()) == 'data: {"person":"","change":""}'


def test_a_sign_in_outlives_the_server_and_no_copy_of_its_cookie_outlives_the_sign_out(ready, staff):
    with serving(ready) as server, closing(client_of(server)) as client:
        client.post("/sign-in", data={"name": "Ana", "password": password_of("Ana")})
        cookies, port = dict(client.cookies), client.base_url.port
    for signs_out in (True, False):
        with (
            serving(ready, port=port) as server,
            closing(client_of(server, key=False, cookies=cookies)) as copy,
        ):
            assert copy.get("/lots").status_code == (200 if signs_out else 401)
            copy.post("/sign-out")


def test_only_the_seeds_of_a_page_that_was_sent_can_be_cleared_and_spot_checks_look_like_flags(
    server, records
):
    change_lab(records, spot_check_share=1)
    lab.take(records, "L1", 0, weedy=1)
    ids = [seed.id for seed in decisions.queue(records, "L1")]
    with closing(client_of(server)) as client:
        page = client.get("/lots/L1/tiles", params={"count": 5})
        assert not re.search("flag|spot|probab|label", re.sub('"(data:|ticket":")[^"]*', "", page.text))
        shown, ticket = [tile["seed"]["id"] for tile in page.json()["tiles"]], page.json()["ticket"]
        for clearing in ({"ticket": ticket, "ids": ids}, {"ticket": "made up", "ids": shown}):
            assert "on the screen" in client.post("/lots/L1/clear", json=clearing).json()["detail"]
        assert (
            "Cleared 5."
            in client.post("/lots/L1/clear", json={"ticket": ticket, "ids": shown}).json()["said"]
        )
    assert get_lot(records, "L1").waiting == 7


def test_the_network_needs_accounts_and_gets_https_and_a_sign_in(ready, request):
    with pytest.raises(StationError, match="needs accounts"):
        BenchServer(ready, 0, LabNetwork("127.0.0.1"))
    lab.finished_lot(ready, weedy=1)
    people = request.getfixturevalue("staff")
    with serving(ready, network=LabNetwork("127.0.0.1")) as server:
        assert server.gate.address.startswith("https://")
        trusting = ssl.create_default_context(cafile=ready.home / "keys" / "bench-127.0.0.1.pem")
        client = client_of(server, verify=trusting)

        def sign_in(name, password=None):
            return submit(client, "/sign-in", name=name, password=password or password_of(name))

        def issue(name):
            return submit(client, "/lots/L1/issue", password=password_of(name))

        assert (client.get("/lots").status_code, sign_in("Otto", "wrong").status_code) == (401, 422)
        assert "secure" in sign_in("Otto").history[0].headers["set-cookie"]
        assert (client.get("/lots").status_code, issue("Otto").status_code) == (200, 403)
        assert "Issue the report" not in client.get("/lots/L1").text
        set_password(people.mia, "Otto", "quite another password")
        assert client.get("/lots").status_code == 401
        sign_in("Sam")
        assert "Issue the report" in client.get("/lots/L1").text
        assert (issue("Otto").status_code, issue("Sam").status_code) == (422, 200)
        client.post("/sign-out")
        assert client.get("/lots").status_code == 401
        client.close()


def test_a_port_in_use_is_named(server, seedstation):
    done = seedstation("serve", "--no-browser", "--port", server.gate.origins[0].rpartition(":")[2])
    assert done.returncode == 1 and "a port that is free" in done.stderr
