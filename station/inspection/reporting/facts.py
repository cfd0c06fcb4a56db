"""Everything that a lot's report states, gathered from the records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db import audit, queries
from db.codes import FLAGS, Decision, ReviewReason
from db.tables import COUNTS, Control, Kernel, Lot, Report, Tray
from reports.lot import VERDICT_WORDS, grams
from reports.lot_facts import ChangedItem, Gallery, LotFacts, PicturedSeed, SchemeFacts
from station.core.io.pictures import encode
from station.inspection.certification import rules
from station.inspection.certification.evidence import Evidence
from station.inspection.certification.factor_results import weedy_result
from station.inspection.certification.identity import check_variety
from station.inspection.certification.verdict import LotStatus, judge
from station.inspection.lots.details import shown
from station.inspection.lots.factors import CATEGORIES, counted_categories, scheme_of
from station.inspection.lots.methods import method_of
from station.inspection.lots.outlook import describe_catch, misfit_warning
from station.inspection.lots.portions import describe_portions
from station.inspection.people.signatories import describe_names
from station.inspection.records import crops
from station.inspection.records.store import Records
from station.inspection.reporting import results, trace
from station.inspection.reporting.grain_measures import grain_measures, purity_estimate, read_grains
from station.inspection.reporting.sizes import lot_sizes
from station.inspection.review.suspects import typical_seeds

FORMAT = 1
_MOST_CONFIRMED_SHOWN = 300
_MOST_FLAGS_SHOWN = 150
_MOST_OTHERS_SHOWN = 30
_TYPICAL_SHOWN = 5
_UNNAMED = "not named"
_PICTURED_CATEGORIES = (Decision.OTHER_VARIETY, Decision.OTHER_CROP, Decision.WEED_SEED)
_SEED_PICTURE_PX = 400
_HOW_FOUND: dict[ReviewReason | None, str] = {
    ReviewReason.SPOT_CHECK: "spot check",
    ReviewReason.ANALYST: "by eye",
    ReviewReason.SECOND_SEARCH: "second search",
    ReviewReason.UNREADABLE: "unreadable",
    ReviewReason.AWN: "by its awn",
}

Seeds = Sequence[tuple[Kernel, Tray]]


@dataclass(frozen=True)
class Authorisation:
    """An issued report bears these, and a draft leaves them empty."""

    number: str = ""
    signer: str = ""
    issued_on: str = ""
    role: str = ""
    certificate_sha256: str = ""


def _sample(
    records: Records, session: Session, lot: Lot, trays: Sequence[Tray], evidence: Evidence
) -> list[tuple[str, str]]:
    days = sorted({str(tray.day) for tray in trays})
    return [
        ("Lot", lot.name),
        ("Sample number", lot.numbered_as),
        ("Variety", lot.variety or "not given"),
        ("Variety's identity", check_variety(lot, evidence.pictures[lot.id].size_mm, evidence.history).said),
        ("Class", lot.seed_class or "not given"),
        ("Grower", lot.grower),
        ("Customer", lot.customer or "not given"),
        ("Customer's contact", lot.contact),
        ("Sample's condition", lot.condition),
        ("Sample mass", results.sample_mass(lot)),
        ("Thousand-seed weight", grams(lot.tsw_g) if lot.tsw_g else "not weighed"),
        ("Counted from", describe_portions(lot)),
        ("Balance", trace.balances(session, trays) or records.lab.balance or "not given"),
        ("Date sampled", shown(lot.sampled_on)),
        ("Sampled by", lot.sampled_by),
        ("Date received", shown(lot.received_on) or "not given"),
        ("Dates of test", trace.listed(days[:1] + days[-1:], " to ")),
        ("Place of test", records.lab.place or ("the address above" if records.lab.address else "")),
    ]


def _screening(session: Session, lot: Lot, voided: int) -> list[tuple[str, str]]:
    def reviewed(total: int, confirmed: int) -> str:
        return f"{total:,} ({confirmed:,} confirmed)" if total else "0"

    totals = queries.select_kernels(lot, func.count(), func.sum(Kernel.weedy_seeds + Kernel.found_seeds))
    searched, found = session.execute(
        totals.where(Kernel.review == ReviewReason.SECOND_SEARCH).order_by(None)
    ).one()
    return [
        ("Seeds counted", f"{lot.seeds:,}" + (f" of about {lot.expected_seeds:,}" if lot.tsw_g else "")),
        ("Pictures", f"{lot.trays:,}" + (f", and {voided:,} void" if voided else "")),
        ("Sample used up", str(lot.used_up or "")),
        ("Broken grains, chaff", f"{lot.fragments:,} (counted apart)" if lot.fragments else ""),
        *(
            (f"{CATEGORIES[each].label}, decided", f"{lot.found[each]:,}")
            for each in CATEGORIES
            if each in lot.found and each not in _PICTURED_CATEGORIES
        ),
        ("Decided as other", f"{lot.others:,}" if lot.others else ""),
        ("Flagged as suspect", reviewed(lot.flagged, lot.flags_confirmed)),
        ("Unreadable, to review", f"{lot.unreadable:,}"),
        ("Blind spot checks", reviewed(lot.spot_checks, lot.spots_confirmed) if lot.spot_checks else ""),
        ("Second search", reviewed(searched, found) if searched else ""),
        ("Waiting for review", f"{lot.waiting:,}"),
        ("Sensitivity in this lot", f"{lot.catch.sensitivity:.1%}" if lot.catch else ""),
        ("Weedy kinds covered", describe_catch(lot)),
        ("Varieties covered", describe_catch(lot, weedy=False)),
    ]


def _caption(kernel: Kernel, tray: Tray, remark: str) -> str:
    if kernel.place.well:
        place = f"Plate {tray.number}, {kernel.place}"
    else:
        place = f"Picture {tray.number}, square {kernel.place}"
    aside = f"holder {kernel.aside_number}" if kernel.aside_number else ""
    return f"{place}\n{', '.join(filter(None, [remark, aside]))}"


def _size(kernel: Kernel, tray: Tray) -> str:
    if kernel.status != "ok":
        return (
            f"{kernel.weedy_seeds} weedy; {kernel.status}"
            if kernel.weedy_seeds
            else kernel.species or kernel.status
        )
    scale = tray.mm_per_px
    size = (
        f"{kernel.length_px * scale:.1f} × {kernel.width_px * scale:.1f} mm"
        if scale
        else f"object {kernel.number}"
    )
    return ", ".join(filter(None, [size, _HOW_FOUND.get(kernel.review) if kernel.weedy_seeds else ""]))


def _species(session: Session, lot: Lot, category: Decision) -> str:
    query = queries.select_kernels(lot, Kernel.species, func.sum(Kernel.found_seeds))
    query = query.where(Kernel.review.is_not(None), Kernel.decision == category).group_by(Kernel.species)
    rows = session.execute(query.order_by(None).order_by(Kernel.species)).all()
    if category is Decision.OTHER_VARIETY or not rows:
        return ""
    return f"Species: {', '.join(f'{name or _UNNAMED} ({seeds:,})' for name, seeds in rows)}."


def _galleries(session: Session, lot: Lot) -> tuple[list[Gallery], Seeds]:
    in_review = queries.select_kernels(lot, Kernel, Tray).where(Kernel.review.is_not(None))
    confirmed = session.execute(
        in_review.where(Kernel.weedy_seeds > 0).limit(_MOST_CONFIRMED_SHOWN + 1)
    ).all()
    likeliest = (Kernel.probability.desc().nulls_last(), Kernel.oddness.desc().nulls_last(), Kernel.id)
    waiting = (
        in_review.where(Kernel.review.in_(FLAGS), Kernel.decision.is_(None))
        .order_by(None)
        .order_by(*likeliest)
    )
    flagged = session.execute(waiting.limit(_MOST_FLAGS_SHOWN)).all()
    typical = typical_seeds(session, lot, _TYPICAL_SHOWN)

    def gallery(title: str, note: str, seeds: Seeds, remark: Callable[[Kernel, Tray], str]) -> Gallery:
        pictured = [
            PicturedSeed(id=kernel.id, caption=_caption(kernel, tray, remark(kernel, tray)))
            for kernel, tray in seeds
        ]
        return Gallery(title=title, note=note, seeds=pictured)

    def score(kernel: Kernel, tray: Tray) -> str:
        if kernel.probability is None:
            return kernel.label or "unlike its lot"
        if kernel.label == "unknown":
            return "unlike its lot" if tray.catch else "unknown to the model"
        return f"{'suspicion' if tray.catch else 'probability'} {kernel.probability:.2f}"

    peeled = lot.confirmed - sum(kernel.weedy_seeds for kernel, _ in confirmed)
    note = "" if lot.confirmed else "No seed has been confirmed."
    if len(confirmed) > _MOST_CONFIRMED_SHOWN:
        confirmed, note = confirmed[:_MOST_CONFIRMED_SHOWN], f"The first {_MOST_CONFIRMED_SHOWN} are shown."
    elif peeled:
        note = (
            f"Those found by peeling a dish ({peeled:,}) are not pictured, since they cannot be told apart."
        )
    galleries: list[Gallery] = []
    shown_too: list[tuple[Kernel, Tray]] = []
    if lot.confirmed or Decision.WEEDY in counted_categories(lot):
        galleries.append(
            gallery(f"Confirmed {method_of(lot).finds}: {lot.confirmed:,}", note, confirmed, _size)
        )
    for category in _PICTURED_CATEGORIES:
        if total := lot.found.get(category):
            seeds = session.execute(
                in_review.where(Kernel.decision == category).limit(_MOST_OTHERS_SHOWN)
            ).all()
            note = _species(session, lot, category)
            galleries.append(gallery(f"{CATEGORIES[category].label}: {total:,}", note, seeds, _size))
            shown_too += seeds
    if flagged:
        total = lot.flagged - lot.flags_decided
        note = f" The {len(flagged)} most suspect are shown." if total > len(flagged) else ""
        title = f"Flagged seeds not yet reviewed: {total:,}"
        galleries.append(
            gallery(title, f"These are suspicions, and count for nothing.{note}", flagged, score)
        )
    if typical:
        galleries.append(
            gallery("Typical seeds of the lot", "For comparison, at the same scale.", typical, _size)
        )
    return galleries, [(kernel, tray) for kernel, tray in (*confirmed, *shown_too, *flagged, *typical)]


def _pictures(records: Records, seeds: Seeds) -> dict[int, bytes]:
    wanted = [(tray.crops_file, kernel.number, kernel.id) for kernel, tray in seeds]
    flat = {key: crops.laid_flat(crop, mask) for key, crop, mask in crops.read_crops(records.files, wanted)}
    scale = min([1.0, *(_SEED_PICTURE_PX / each.shape[1] for each in flat.values())])
    scale = max(scale, 0.25)
    return {
        key: encode(cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), ".jpg")
        for key, each in flat.items()
    }


def _stated(facts: LotFacts) -> dict[str, str]:
    """Give what a reader would compare between two reports."""
    bound, allowed = facts.bound_per_kg, facts.allowed
    return {
        "Verdict": VERDICT_WORDS[facts.verdict],
        "Result": facts.finding,
        "Allowed": shown(allowed),
        "Bound per kg": "" if bound is None else f"{bound:,.1f}",
        "Scheme": facts.scheme.title,
        **{each.name: each.result for each in facts.factors if len(facts.factors) > 1},
        **dict(facts.sample),
        **dict(facts.screening),
        "Remarks": facts.remarks,
        "Method": facts.method_name,
        "Lab": ", ".join(filter(None, facts.lab)),
        "Authorised by": facts.signer,
    }


def _changes(previous: LotFacts, facts: LotFacts) -> list[ChangedItem]:
    was, now = _stated(previous), _stated(facts)
    if not facts.number:
        del now["Authorised by"]
    changed = [item for item in now if was.get(item, "") != now[item]]
    return [ChangedItem(item, was.get(item) or "–", now[item] or "–") for item in changed]


def draft_code(session: Session, status: LotStatus) -> str:
    """Give a short code that changes with any step on the lot, and with whatever else moves its results."""
    steps = [entry.sha256 for entry in audit.entries(session, status.lot.name, last=1)]
    results = status.summary, status.sensitivity, [each.fact for each in status.obstacles]
    return audit.sha256_of([steps, results])[:8]


def gather_facts(
    records: Records, session: Session, lot: Lot, issue: Authorisation
) -> tuple[LotFacts, dict[int, bytes]]:
    """Give the facts of the lot's report, and a JPEG of each pictured seed by its id."""
    evidence = Evidence(records, session, [lot])
    status = judge(lot, evidence)
    every_tray = session.scalars(select(Tray).filter_by(lot_id=lot.id).order_by(Tray.number)).all()
    trays = [tray for tray in every_tray if tray.void_reason is None]
    previous = session.scalar(select(Report).filter_by(lot_id=lot.id).order_by(Report.id.desc()).limit(1))
    finished = lot.progress >= rules.LEAST_COUNTED and not (lot.waiting or lot.open_dishes)
    grains = read_grains(session, lot)
    plots, sizes = lot_sizes(lot, grains)
    galleries, seeds = _galleries(session, lot)
    facts = LotFacts(
        format=FORMAT,
        number=issue.number,
        draft_code="" if issue.number else draft_code(session, status),
        signer=issue.signer,
        issued_on=issue.issued_on,
        signer_role=issue.role,
        certificate_sha256=issue.certificate_sha256,
        names=describe_names(session, lot, issue.signer),
        supersedes=previous.number if previous else None,
        amendment_reason=lot.amendment_reason,
        simulated=lot.simulated,
        lab=[evidence.lab.name, evidence.lab.address, evidence.lab.contact],
        scheme=SchemeFacts(**scheme_of(lot).terms),
        seed_class=lot.seed_class,
        mass_g=lot.mass_g,
        verdict=status.verdict,
        allowed=status.allowed,
        subject=results.subject(status),
        finding=results.finding(status, finished),
        statement=results.statement(status),
        factors=results.factor_lines(status, finished),
        counts_weedy=weedy_result(lot, status.factors) is not None,
        purity=[*results.purity_lines(lot), *purity_estimate(session, lot)],
        measures=grain_measures(lot, grains),
        control=bool(issue.number and session.scalar(select(Control.id).filter_by(lot_id=lot.id))),
        peels=results.peel_lines(session, lot),
        obstacles=[obstacle.fact for obstacle in status.obstacles],
        warning=misfit_warning(lot.unknown, lot.seeds),
        counts={name: getattr(lot, name) for name in COUNTS},
        found_per_kg=1000 * lot.confirmed / lot.mass_g if finished and lot.mass_g else None,
        sensitivity=status.sensitivity,
        bound_per_kg=status.bound_per_kg,
        bound_scope=results.bound_scope(lot, evidence),
        sample=_sample(records, session, lot, trays, evidence),
        remarks=lot.remarks,
        screening=_screening(session, lot, len(every_tray) - len(trays)),
        method=results.method(lot),
        method_name=results.method_name(lot, evidence.lab),
        galleries=galleries,
        plots=plots,
        sizes=sizes,
        corrections=trace.corrections(session, lot),
        trace=[*trace.trace(session, lot, trays, evidence), trace.audit_mark(session)],
    )
    if previous:
        facts = facts.model_copy(update={"changes": _changes(LotFacts.model_validate(previous.facts), facts)})
    return facts, _pictures(records, seeds)
