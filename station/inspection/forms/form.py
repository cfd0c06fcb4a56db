"""What a form is: its fields, how each is read, and the step that it takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from station.common.enums import TextEnum
from station.common.errors import StationError, about
from station.inspection.lots.details import parse_grams
from station.inspection.lots.factors import parse_count

T = TypeVar("T")
U = TypeVar("U")

_SHOWN_PROBLEMS = 3


class Kind(TextEnum):
    """A field's kind says which control shows it, and how its text is read."""

    TEXT = "text"
    SECRET = "secret"
    COUNT = "count"
    # These stay text, which knows whether it came from the balance.
    MASS = "mass"
    MASSES = "masses"
    # A path at the station. The next two are such paths in the terminal, and uploads on the page.
    PATH = "path"
    FILE = "file"
    PHOTOS = "photos"
    # It is not shown, and brings back a fact that the form was opened on.
    HIDDEN = "hidden"


def typed_path(text: str) -> Path:
    """Read a path as typed or pasted: file managers add quotes."""
    if not (bare := text.strip("'\" ")):
        raise StationError("Type a path between the quotes.")
    return Path(bare).expanduser()


def comma_list(text: str) -> list[str]:
    """Read names with commas between them."""
    return [name for name in map(str.strip, text.split(",")) if name]


@dataclass(frozen=True)
class Field:
    """A field takes free text, or one of `choices`, among which "" stands for "not given"."""

    key: str
    label: str
    default: str = ""
    choices: Sequence[str] = ()
    hint: str = ""
    kind: Kind = Kind.TEXT
    required: bool = False
    # It takes the place of the kind's way of reading, and is given empty text too.
    read: Callable[[str], object] | None = None

    @property
    def options(self) -> list[str]:
        """List the choices, with a stored default that is no longer among them."""
        return list(dict.fromkeys([*self.choices, *filter(None, [self.default])])) if self.choices else []

    @property
    def initial(self) -> str:
        """Give the text that the field starts with."""
        return self.default.strip() or next(iter(self.choices), "")

    def value_of(self, text: str) -> Any:
        """Read what was entered. An empty count or path is None."""
        # Stripping would turn a balance's reading into plain text.
        text = text if text == text.strip() else text.strip()
        if self.required and not text:
            raise StationError(f"'{self.label}' is empty. Fill it in.")
        if self.choices and text not in self.options:
            raise StationError(f"'{text}' is not a choice. Choose one of: {', '.join(self.options)}.")
        if self.read:
            return self.read(text)
        if self.kind is Kind.COUNT:
            return parse_count(text) if text else None
        if self.kind in (Kind.PATH, Kind.FILE, Kind.PHOTOS):
            return typed_path(text) if text else None
        if self.kind is Kind.MASS and text:
            parse_grams(text, self.label)
        return text


def yes_or_no(key: str, label: str, default: bool = False) -> Field:
    """Declare a field that gives True or False."""
    return Field(key, label, "yes" if default else "no", ("no", "yes"), read=lambda text: text == "yes")


@dataclass(frozen=True)
class Form(Generic[T]):
    """`act` takes the step, and gets each field's value under the field's key."""

    title: str
    fields: Sequence[Field]
    act: Callable[..., T]
    verb: str = "Save"
    text: str = ""
    # `act` gets only what was changed, since someone else may have changed the rest meanwhile.
    changes_only: bool = False
    # `act` takes `sure`, and without it may raise `AskAgain`.
    asks_again: bool = False

    def submit(self, entered: Mapping[str, str], sure: bool = False) -> T:
        """Read the fields and take the step. A field that is left out stays as it started.

        A refusal's `field` is the key of the field to correct, or "" if it is about none.
        """
        values: dict[str, Any] = {"sure": sure} if self.asks_again else {}
        for field in self.fields:
            text = entered.get(field.key, field.initial)
            if not (self.changes_only and text.strip() == field.initial):
                with about(field.key):
                    values[field.key] = field.value_of(text)
        try:
            return self.act(**values)
        except StationError as error:
            error.field = self._field_at_fault(error)
            raise

    def _field_at_fault(self, error: StationError) -> str:
        keys, named = [field.key for field in self.fields], {error.field}
        if isinstance(error.__cause__, ValidationError):
            named |= set(map(str, error.__cause__.errors()[0]["loc"]))
        return next((key for key in keys if key in named or len(keys) == 1), "")

    def given(self, **values: object) -> "Form[T]":
        """Give the form without the fields whose values are known already."""
        asked = [field for field in self.fields if field.key not in values]
        return replace(self, fields=asked, act=partial(self.act, **values))

    def then(self, use: Callable[[T], U]) -> "Form[U]":
        """Give the form with something more done to its result."""

        def act(**values: object) -> U:
            return use(self.act(**values))

        return Form(self.title, self.fields, act, self.verb, self.text, self.changes_only, self.asks_again)


@dataclass(frozen=True)
class Done:
    """A step says this of itself. It may have met faults, or made a `document` that is worth opening."""

    said: str
    good: bool = True
    document: Path | None = None
    secret: str = ""
    """It is shown this once, to be written down."""


def with_problems(job: Callable[[Callable[[object], None]], tuple[bool, str]]) -> Done:
    """Run a batch, and add what it could not use to its (all is well, message)."""
    problems: list[object] = []
    good, message = job(problems.append)
    lines = [message, *(f"Not used: {problem}" for problem in problems[:_SHOWN_PROBLEMS])]
    more = [f"…and {len(problems) - _SHOWN_PROBLEMS} more."] if len(problems) > _SHOWN_PROBLEMS else []
    return Done("\n".join(lines + more), good and not problems)
