"""A lot's results in the report's words: each factor, the purity analysis, the peels and the method."""

from sqlalchemy.orm import Session

from db.codes import Decision, Verdict
from db.tables import Lot
from db.values import FactorResult
from fixtures.schemes import Factor
from reports.lot import grams
from reports.lot_facts import FactorLine, Line, PeelLine
from station.inspection.certification.evidence import Evidence
from station.inspection.certification.factor_results import (
    describe_coverage,
    paired,
    weedy_result,
)
from station.inspection.certification.verdict import LotStatus
from station.inspection.lots.factors import counted_categories, scheme_of, tested_factors
from station.inspection.lots.methods import method_of
from station.inspection.lots.percentages import describe_percentage, percentages
from station.inspection.lots.purity import FRACTION_LABELS
from station.inspection.records.lab import LabSettings
from station.inspection.review.dishes import describe_counts, dishes_of

_AGAINST_THE_LOT = (
    "The screen is fitted between the lab's known weedy seeds and this lot's own. Its sensitivities are "
    "lower 95% limits, for known seeds held out of the fit, and hold for the kinds named. A "
    "seed of another kind is flagged if it is plainly unlike the lot."
)
# It rises with each release that changes how seeds are screened or a lot is judged.
_METHOD_VERSION = 3
_OTHER_VARIETIES = (
    "Other varieties are sought against the lot itself. One that is not named as covered may be missed."
)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def sample_mass(lot: Lot) -> str:
    """Word the sample's mass, and whether it was typed or read from a balance."""
    if not lot.mass_g:
        return "not given"
    how = "read from the balance" if "mass_g" in lot.balances else "typed in"
    return f"{grams(lot.mass_g)}{method_of(lot).of_mass} ({how})"


def subject(status: LotStatus) -> str:
    """Name the test, for the report's title."""
    lot, tested = status.lot, [each for each in status.factors if each.tested]
    if tested == [weedy_result(lot, status.factors)]:
        return method_of(lot).subject
    return f"{scheme_of(lot).crop.name} seed"


def _result(lot: Lot, factor: Factor, result: FactorResult, finished: bool) -> str:
    if not result.tested:
        return f"not tested ({result.found:,.0f} seen by chance)" if result.found else "not tested"
    if result.found is None:
        return "to be weighed again" if lot.purity else "not weighed"
    if not factor.is_count:
        return describe_percentage(result.found, lot.purity, scheme_of(lot), factor.categories)
    mass = (grams(lot.mass_g) if lot.mass_g else "the sample") + method_of(lot).of_mass
    if not finished:
        return f"{result.found:,.0f} confirmed so far; the test of {mass} is unfinished"
    return f"{f'{result.found:,.0f}' if result.found else 'none'} found in {mass}"


def factor_lines(status: LotStatus, finished: bool) -> list[FactorLine]:
    """Give a line for each of the scheme's factors, tested or not."""
    lot = status.lot
    return [
        FactorLine(
            _sentence(factor.name),
            _result(lot, factor, result, finished),
            factor.describe_limit(lot.seed_class) if lot.seed_class else "",
            result.verdict if result.tested else None,
        )
        for factor, result in paired(lot, status.factors)
    ]


def finding(status: LotStatus, finished: bool) -> str:
    """Give the line that stands beside the verdict: what failed, or else what was tested."""
    tested = [line for line in factor_lines(status, finished) if line.verdict]
    if len(tested) > 1 and status.verdict is not Verdict.FAIL:
        state = "are within their limits" if status.verdict is Verdict.PASS else "are not all judged yet"
        return f"The {len(tested)} factors tested {state}"
    failed = [line for line in tested if line.verdict is Verdict.FAIL]
    return "\n".join(f"{line.name}: {line.result}" for line in failed or tested)


def statement(status: LotStatus) -> str:
    """Say which specification is met or missed, and which factors the verdict covers."""
    lot, scheme = status.lot, scheme_of(status.lot)
    if status.verdict is Verdict.NONE:
        return ""
    deciding = [factor for factor, result in paired(lot, status.factors) if result.verdict is status.verdict]
    limits = f"limits for {lot.seed_class} seed"
    if len(deciding) == 1:
        limits = f"limit for {lot.seed_class} seed: {deciding[0].describe_limit(lot.seed_class)}"
    meets = "meets" if status.verdict is Verdict.PASS else "does not meet"
    coverage = describe_coverage(status.factors).replace("It covers", "This verdict covers", 1)
    at_limit = [
        result.name
        for factor, result in paired(lot, status.factors)
        if status.verdict is Verdict.PASS
        and factor.is_count
        and result.found
        and result.found == result.allowed
    ]
    if at_limit:
        coverage += (
            f" The sample stands at its limit for {' and '.join(at_limit)}: one more find would fail it."
        )
    return f"The sample {meets} the {limits} ({scheme.title}; version: {scheme.version}).\n{coverage}"


def purity_lines(lot: Lot) -> list[Line]:
    """Give the weighed fractions, if there are any."""
    purity = lot.purity
    if purity is None:
        return []
    scheme, total_g = scheme_of(lot), sum(purity.fractions_g.values())
    ways = [f"read from {purity.balance}" if purity.balance else "", "typed in" if purity.typed else ""]
    return [
        ("Working sample", f"{grams(purity.sample_g)}; the fractions add up to {total_g:,.6g} g"),
        *(
            (
                " and ".join(FRACTION_LABELS[each] for each in part).capitalize(),
                f"{' + '.join(grams(purity.fractions_g[each]) for each in part)} "
                f"({describe_percentage(share, purity, scheme, part)})",
            )
            for part, share in percentages(purity, scheme).items()
        ),
        ("Masses", _sentence(", or ".join(filter(None, ways)))),
    ]


def peel_lines(session: Session, lot: Lot) -> list[PeelLine]:
    """Give a line for each dish that suspects were picked into."""
    lines = []
    for dish, tray in dishes_of(session, lot):
        found = describe_counts(dish.counts) if dish.counts else "not peeled"
        if dish.picture:
            found += f"\nIts picture: {dish.picture.red:,} red of {dish.picture.kernels:,}"
        picked = f"{len(dish.kernel_ids):,} from picture {tray.number}"
        lines.append(PeelLine(str(dish.number), picked, found, dish.peeled_by, dish.note))
    return lines


def bound_scope(lot: Lot, evidence: Evidence) -> str:
    """Name the weedy kinds that the bound holds for, and say what is known of any other."""
    if not method_of(lot).in_hull:
        return "It covers only red bran like that of the validation's kernels."
    used = [each for each in evidence.validations_of(lot).values() if each]
    kinds = dict.fromkeys(kind.name for each in used for kind in each.kinds if kind.name != Decision.WEEDY)
    other = "What the screen catches of any other kind was not measured, and may be far less."
    if tried := [each.untaught for each in used if each.untaught]:
        least = min(tried, key=lambda each: each.sensitivity)
        other = (
            f"Of a kind that was left out of its library, the screen caught {least.sensitivity:.0%} "
            f"({least.flagged:,} of {least.seeds:,})."
        )
    return f"It covers only the validation's kinds{': ' if kinds else ''}{', '.join(kinds)}. {other}"


def method_name(lot: Lot, lab: LabSettings) -> str:
    """Give the number and version of the lab's own procedure, if it has one, and of the station's method."""
    ours = f"Seedstation method {method_of(lot).number}, version {_METHOD_VERSION}"
    if not lab.method_number:
        return ours
    return f"Method {lab.method_number}, version {lab.method_version or 'not given'} (on {ours})"


def method(lot: Lot) -> str:
    """Describe the method and the decision rule, for the factors that the lot is tested for."""
    tested, sentences, own = tested_factors(lot), [], method_of(lot)
    if counts := [each for each in tested if each.is_count]:
        sentences += [own.description, scheme_of(lot).confirmation if own.in_hull else ""]
        if lot.catch:
            sentences.append(_AGAINST_THE_LOT)
        if Decision.OTHER_VARIETY in counted_categories(lot):
            sentences.append(_OTHER_VARIETIES)
        masses = " or ".join(dict.fromkeys(grams(each.mass_g) for each in counts))
        sentences.append(
            "The sample fails if a count exceeds its limit, which is scaled up and rounded down for a mass "
            f"over {masses}. It passes if each is within its limit and a full sample is wholly screened and "
            "reviewed, with a validated screen and a good daily check."
        )
    elif counted_categories(lot):
        sentences.append(own.description)
        if Decision.OTHER_VARIETY in counted_categories(lot):
            sentences.append(_OTHER_VARIETIES)
    if len(counts) < len(tested):
        sentences.append(
            "For a percentage, a working sample is sorted and each fraction is weighed. The percentages are "
            f"{scheme_of(lot).rounding}. The largest is what the rest leave of 100. "
            "Each must be within its limit."
        )
    return " ".join(filter(None, [*sentences, "No allowance for uncertainty enters the verdict."]))
