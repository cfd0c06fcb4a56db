from tests.lab import ready, records  # noqa: F401
from tests.staff import quick_hashes, staff  # noqa: F401
from tests.station.web.analysts import arrive, browser, line  # noqa: F401
