import hashlib
import json
import re
from contextlib import closing

import pytest

from station.inspection.lots.history import audit_trail
from station.inspection.lots.register import edit_lot
from station.inspection.people.tokens import add_token, revoke_token
from station.inspection.records.permissions import NotAllowed
from station.inspection.reporting.issuing import issue_report
from station.web.addresses import lot_address
from tests import lab
from tests.station.web.servers import client_of, serving, submit


def bearing(server, token):
    return client_of(server, key=False, headers={"Authorization": f"Bearer {token}"})


def test_a_system_registers_a_lot_reads_its_results_and_fetches_its_report(ready, seedstation):
    token = seedstation("tokens", "--add", "LIMS").stdout.strip()
    name, route = "Lô 7/2026", "/api/lots/L%C3%B4%207%2F2026"
    with serving(ready) as server, bearing(server, token) as lims:
        new = {"lot": name, **lab.DETAILS, "received_on": "2026-03-01"}
        assert [lims.post("/api/lots", json=new).status_code for _ in range(2)] == [201, 200]
        assert (
            "number of grams" in lims.post("/api/lots", json={"lot": "L9", "mass_g": True}).json()["detail"]
        )
        assert audit_trail(ready, name)[0].person == "LIMS"
        changed = lims.post("/api/lots", json=new | {"variety": "Other"})
        assert changed.status_code == 400 and "is on file with variety 'Jasmine'" in changed.json()["detail"]
        assert "No seed has been screened" in lims.get(route).json()["todo"][0]
        assert lims.get(f"{route}/report.pdf").status_code == 409
        assert "DRAFT" in lab.pdf_text(lims.get(f"{route}/report.pdf?draft=true").content).upper()

        lab.finished_lot(ready, name, weedy=1)
        report = issue_report(ready, name, "Sam")
        results = lims.get(route).json()
        assert (results["verdict"], results["confirmed"], results["report"]) == ("pass", 1, report.number)
        pdf = lims.get(f"{route}/report.pdf").content
        assert hashlib.sha256(pdf).hexdigest() == results["reports"][0]["sha256"]
        assert lims.get("/api/lots").json() == json.loads(seedstation("lots", "--json").stdout)

        assert lims.post(lot_address(name, "/amend"), data={"reason": "x"}).status_code == 401
        assert seedstation("tokens", "--revoke", "lims").returncode == 0
        assert lims.get("/api/lots").status_code == 401
    assert seedstation("tokens").stdout.split()[:2] == ["LIMS", "revoked"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"lot": "A", "mass": 5}, "mass"),
        ({"lot": "A", "mass_g": -1}, "must be from"),
        ({"lot": " "}, "a name"),
    ],
)
def test_a_bad_request_names_its_fault_and_stores_nothing(records, body, said):
    with serving(records) as server, closing(client_of(server)) as client:
        answer = client.post("/api/lots", json=body)
        assert answer.is_client_error and said in answer.json()["detail"]
        assert (client.get("/api/lots").json(), client.get("/api/lots/A").status_code) == ([], 404)


def test_the_description_lists_just_the_promised_routes(records):
    with serving(records) as server, closing(client_of(server)) as client:
        described = client.get("/api/openapi.json").json()
    assert set(described["paths"]) == {"/api/lots", "/api/lots/{lot}", "/api/lots/{lot}/report.pdf"}
    assert described["components"]["securitySchemes"]["HTTPBearer"]["scheme"] == "bearer"
    assert "mass_g" in described["components"]["schemas"]["NewLot"]["properties"]


def test_with_accounts_a_manager_makes_tokens_and_older_ones_end(ready, request):
    early = add_token(ready, "Early")
    people = request.getfixturevalue("staff")
    with pytest.raises(NotAllowed):
        add_token(people.ana, "LIMS")
    token = add_token(people.mia, "LIMS", "Otto")
    with serving(ready) as server:
        assert bearing(server, early).get("/api/lots").status_code == 401
        assert bearing(server, server.gate.key).get("/api/lots").status_code == 401
        assert bearing(server, token).post("/api/lots", json={"lot": "A"}).status_code == 201
        assert audit_trail(ready, "A")[0].person == "Otto"
        revoke_token(people.mia, "LIMS")
        assert bearing(server, token).get("/api/lots").status_code == 401


def test_the_page_signs_only_what_it_showed_and_a_system_learns_of_a_withdrawal(ready):
    def opened(form):
        hidden = dict(
            re.findall('type="hidden" name="(.*?)" value="(.*?)"', page.get(f"/lots/L1/{form}").text)
        )
        return lambda **typed: submit(page, f"/lots/L1/{form}", **hidden | typed)

    lab.finished_lot(ready)
    with serving(ready) as server, closing(client_of(server)) as page:
        sign = opened("issue")
        edit_lot(ready, "L1", "Wrong tag", variety="Basmati")
        assert "changed since you saw it" in sign(signer="Sam").text
        assert opened("issue")(signer="Sam").is_success
        assert page.get("/api/lots/L1").json()["reports"][0]["standing"] == "current"

        assert opened("withdraw")(reason="Wrong bag").is_success
        lot = page.get("/api/lots/L1").json()
        [report] = lot["reports"]
        assert (lot["verdict"], lot["report"], report["standing"]) == ("none", None, "withdrawn")
        assert "Wrong bag" in report["why"] and page.get("/api/lots/L1/report.pdf").status_code == 409
