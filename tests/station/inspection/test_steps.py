from station.inspection import steps
from station.inspection.actions import Action
from station.inspection.certification.verdict import lot_status
from station.inspection.reporting.issuing import issue_report
from tests import lab


def test_an_issued_lot_can_only_be_amended(ready):
    assert steps.offered(lot_status(ready, lab.finished_lot(ready))) == {Action.EDIT_LOT, Action.PEEL}
    issue_report(ready, "L1", "Sam")
    assert steps.offered(lot_status(ready, "L1")) == {Action.AMEND, Action.WITHDRAW}
