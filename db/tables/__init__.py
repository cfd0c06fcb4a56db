"""The station's tables. A change here needs a migration in `db/migrations/versions`."""

from db.tables.evidence import Check, ConfirmedScheme, MatPrint, StoredModel, Validation
from db.tables.frozen import AuditEntry, Report
from db.tables.lots import COUNTS, USUAL_TSW_G, Control, Counts, Lot, sample_number_of
from db.tables.review import Dish, ReviewStep
from db.tables.trays import Kernel, StoredFeatureSet, Tray, UnusedFile

__all__ = [
    "COUNTS",
    "USUAL_TSW_G",
    "AuditEntry",
    "Check",
    "ConfirmedScheme",
    "Control",
    "Counts",
    "Dish",
    "Kernel",
    "Lot",
    "MatPrint",
    "Report",
    "ReviewStep",
    "StoredFeatureSet",
    "StoredModel",
    "Tray",
    "UnusedFile",
    "Validation",
    "sample_number_of",
]
