"""The forms for signing in, for accounts, and for the certificate with which reports are signed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from db.people import Account, Role
from station.common.errors import StationError
from station.inspection.forms.form import Done, Field, Form, Kind, yes_or_no
from station.inspection.people import accounts, signing_keys, tokens
from station.inspection.people.signatories import record_staffing
from station.inspection.people.signing_in import has_accounts, sign_in
from station.inspection.records.store import Records
from station.inspection.reporting.issuing import output_path

SignIn = Callable[[str, str], object]
"""It takes a name and a password, and makes that person the one who is at the screen or the page."""

_NEW_PASSWORD = (
    Field("new", "New password", hint="8 characters or more", kind=Kind.SECRET),
    Field("again", "New password again", kind=Kind.SECRET),
)
_PASSPHRASE = Field("passphrase", "Passphrase", kind=Kind.SECRET)


def _agreed(new: str, again: str) -> str:
    if new != again:
        raise StationError("The two passwords differ. Type them again.", field="new")
    return new


def _roles(default: str) -> Field:
    hint = "analyst, signatory, manager; or all"
    return Field("roles", "Roles", default, hint=hint, read=accounts.parse_roles)


def sign_in_form(records: Records, enter: SignIn) -> Form[object]:
    """Ask for a name and, if the lab has accounts, for the password too."""
    if has_accounts(records):
        fields = [Field("name", "Name"), Field("password", "Password", kind=Kind.SECRET)]
        text = "Until someone signs in, nothing can be changed."
        return Form("Sign in", fields, lambda name, password: enter(name, password), "Sign in", text)
    fields, text = [Field("name", "Name", records.person)], "What you do is recorded under this name."
    return Form("Who is at the station", fields, lambda name: enter(name, ""), text=text)


def add_account_form(records: Records, enter: SignIn) -> Form[str]:
    """Add an account. The first signs its manager in, and gives the recovery code."""
    records.require(Role.MANAGER)
    first = not has_accounts(records)

    def add(name: str, roles: list[Role], title: str, new: str, again: str) -> str:
        if code := accounts.add_account(records, name, _agreed(new, again), roles, title):
            enter(name, new)
        return code

    fields = [
        Field("name", "Name", hint="as reports print it"),
        _roles("all" if first else ""),
        Field("title", "Job title", hint="printed when they sign"),
        *_NEW_PASSWORD,
    ]
    text = (
        "The first account is the manager's. From then on everyone signs in, and that cannot be undone."
        if first
        else "Every account may register lots and take pictures."
    )
    return Form("Add an account", fields, add, "Add", text)


def account_form(records: Records, account: Account) -> Form[str]:
    """Change an account's roles or job title, or close or reopen it."""
    records.require(Role.MANAGER)

    def change(roles: list[Role], title: str, state: str) -> str:
        accounts.change_account(records, account.name, roles, title, state == "open")
        return f"The account of {account.name} is saved."

    fields = [
        _roles(", ".join(account.roles)),
        Field("title", "Job title", account.title),
        Field("state", "Account", "open" if account.active else "closed", ("open", "closed")),
    ]
    return Form(account.name, fields, change)


def password_form(records: Records, name: str, enter: SignIn) -> Form[str]:
    """Set a person's password. Whoever asks gives their own, so a screen left open gives no account away."""
    asker = records.person if records.signed_in else name

    def change(current: str, new: str, again: str) -> str:
        password = _agreed(new, again)
        accounts.set_password(sign_in(records, asker, current), name, password)
        if name == asker:
            enter(name, password)
        return f"{name} has a new password."

    fields = [Field("current", "Your present password", kind=Kind.SECRET), *_NEW_PASSWORD]
    return Form(f"New password for {name}", fields, change, text=f"You are {asker}.")


def recovery_code_form(records: Records) -> Form[str]:
    """Ask for the manager's password, and give a new recovery code."""
    records.require(Role.MANAGER)
    return Form(
        "New recovery code",
        [Field("current", "Your password", kind=Kind.SECRET)],
        lambda current: accounts.renew_recovery_code(sign_in(records, records.person, current)),
        "Make",
        "It replaces your earlier code.",
    )


def recovery_form(records: Records, enter: SignIn) -> Form[str]:
    """Set a manager's forgotten password by the recovery code, and give the code that replaces it."""

    def recover(name: str, code: str, new: str, again: str) -> str:
        renewed = accounts.recover_account(records, name, code, _agreed(new, again))
        enter(name, new)
        return renewed

    fields = [Field("name", "Manager's name"), Field("code", "Recovery code", kind=Kind.SECRET)]
    return Form("Forgotten password", [*fields, *_NEW_PASSWORD], recover)


def staffing_form(records: Records) -> Form[str]:
    """Ask whether one person must both decide and sign."""
    text = "Has the lab only one person to decide and sign? That person may then do both."
    form = Form(
        "One person",
        [yes_or_no("one_person", "Only one person")],
        partial(record_staffing, records),
        text=text,
    )
    return form.then(lambda _: "The lab's staffing is on file.")


def token_form(records: Records) -> Form[Done]:
    """Make a token for the JSON interface."""
    fields = [
        Field("name", "The system's name", required=True),
        Field("account", "Acts as", hint="else as you"),
    ]
    form = Form("Make a token", fields, partial(tokens.add_token, records), "Make")
    return form.then(lambda token: Done("Keep this token safe. It is shown only once.", secret=token))


def revoke_form(records: Records, name: str) -> Form[str]:
    """Confirm that a token is to end."""
    text = "The system that uses it is shut out at once."
    form = Form(f"Revoke the token {name}?", [], partial(tokens.revoke_token, records, name), "Revoke", text)
    return form.then(lambda _: f"The token {name} is revoked.")


def passphrase_form(records: Records) -> Form[Done]:
    """Show the signing key's passphrase. The audit trail notes that."""
    text = "You will need it to sign reports after a restore. Make sure that nobody else sees the screen."
    form = Form(
        "Show the key's passphrase", [], partial(signing_keys.show_passphrase, records), "Show it", text
    )
    return form.then(lambda passphrase: Done(signing_keys.KEEP_THE_PASSPHRASE, secret=passphrase))


def save_certificate_form(records: Records) -> Form[str]:
    """Write the public certificate to a file."""

    def save(file: Path) -> str:
        signing_keys.save_certificates(records, file)
        return f"Wrote {file}"

    usual = str(output_path(records, "certificate", ".pem"))
    file = Field("file", "File", usual, kind=Kind.PATH, required=True)
    return Form("Save the public certificate", [file], save, text="It holds no secret.")


def install_certificate_form(records: Records) -> Form[str]:
    """Sign with the lab's own certificate from now on."""

    def install(file: Path, passphrase: str) -> str:
        signing_keys.install_certificate(records, file, passphrase)
        return "Reports are now signed with the lab's own certificate."

    fields = [Field("file", "File (.p12 or .pfx)", kind=Kind.FILE, required=True), _PASSPHRASE]
    return Form("Install the lab's own certificate", fields, install, "Install")


def new_certificate_form(records: Records) -> Form[str]:
    """Make a new certificate."""
    text = "This retires every other certificate. Issued reports keep their signatures."
    form = Form("Make a new certificate", [], lambda: signing_keys.renew_certificate(records), "Make", text)
    return form.then(lambda _: "Reports are now signed with a new certificate.")


def unlock_form(records: Records) -> Form[str]:
    """Let this station sign with the lab's key."""

    def unlock(passphrase: str) -> str:
        signing_keys.unlock_key(records, passphrase)
        return "The key is unlocked at this station."

    return Form("Unlock the signing key", [_PASSPHRASE], unlock, "Unlock")
