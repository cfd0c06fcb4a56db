"""The page's addresses. Each names its own lot, so no request depends on what was open before."""

from typing import Annotated
from urllib.parse import quote, unquote, urlencode

from pydantic import Field
from starlette.convertors import Convertor, register_url_convertor

# The databases take no larger whole number.
Number = Annotated[int, Field(ge=0, lt=2**31)]
LOT = "/lots/{lot:name}"


class _Name(Convertor[str]):
    """A path is decoded before it is routed, so a name's slashes are encoded twice. Browsers drop `..`."""

    regex = "[^/]+"

    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        once = value.replace("%", "%25").replace("/", "%2F")
        return quote(once if once.strip(".") else once.replace(".", "%2E"))


register_url_convertor("name", _Name())


def address(path: str, lot: str = "", /, **query: object) -> str:
    """Give the address of a route, with a lot's name in the place of `LOT`. Empty values are left out."""
    path = path.replace(LOT, f"/lots/{_Name().to_string(lot)}")
    given = urlencode({key: value for key, value in query.items() if value})
    return f"{path}{'&' if '?' in path else '?'}{given}" if given else path


def lot_address(lot: str, below: str = "", /, **query: object) -> str:
    """Give the address of a lot, or of something `below` it."""
    return address(LOT + below, lot, **query)
