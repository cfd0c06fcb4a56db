"""What keeps a lot from a pass or from its report, as codes with values.

To add one, give it a line here and yield it in `verdict.py`. A code cannot exist without its plain
sentences, which the report prints and every interface shows. The interfaces add how its action is taken.
"""

from enum import Enum, unique

from station.inspection.actions import Action


@unique
class ObstacleCode(Enum):
    """Each code has the fact and the remedy, with the obstacle's values in braces, and may name an action."""

    REPORT_WITHDRAWN = (
        "Report {number} was withdrawn, and its verdict with it.",
        "To judge the lot again, a signatory must reopen it.",
        Action.AMEND,
    )
    NO_CLASS = "The lot has no class.", "Enter one of: {classes}.", Action.ENTER_CLASS
    SCHEME_UNCONFIRMED = (
        "The lab has not confirmed the limits of scheme '{scheme}'.",
        "Check them and confirm them.",
        Action.CONFIRM_SCHEME,
    )
    NO_MASS = "The sample has no mass.", "Weigh it before screening.", Action.ENTER_MASS
    SHORT_SAMPLE = "The sample is short: {mass_g:g} g of the {needed_g:g} g needed.", "Draw a full sample."
    NO_SEED_WEIGHT = (
        "The thousand-seed weight is missing.",
        "Weigh the seeds of two plates, or 1,000 counted seeds, to show that no plate is missing.",
        Action.ENTER_SEED_WEIGHT,
    )
    NOT_SCREENED = "No seed has been screened.", "Take the first plate."
    TOO_FEW_SEEDS = (
        "Only {seeds:,} seeds are counted, where the mass holds about {expected:,}.",
        "Screen the rest. If none is left, check both weights, and weigh any inert matter as a fraction.",
    )
    NOT_FINISHED = (
        "{seeds:,} seeds are counted, where the mass holds about {expected:,}, so a plate may be missing.",
        "Screen any that is left. If the sample is used up, state that.",
        Action.FINISH,
    )
    NOT_RETAKEN = (
        "Plates that were made void with finds or suspects on them, and not taken again: {plates:,}.",
        "Take their seeds again. If none is left to take, state that the sample is used up.",
        Action.FINISH,
    )
    PLATES_DISAGREE = (
        "{person} stated that {stated:,} plates were poured, but {fewer_or_more} count in the lot.",
        "Screen any that is missing, and void any taken twice. If the number was a slip, state it again.",
        Action.FINISH,
    )
    TOO_MANY_SEEDS = (
        "{seeds:,} seeds are counted, where the mass holds about {expected:,}.",
        "Void any plate taken twice, and check both weights.",
    )
    UNREVIEWED = "Seeds waiting for review: {waiting:,}.", "Decide each one.", Action.REVIEW
    DISHES_OPEN = (
        "Dishes that are not peeled, or whose numbers do not add up: {dishes:,}.",
        "Peel and count each. A seed that is lost counts as red.",
        Action.PEEL,
    )
    FRACTIONS_NOT_WEIGHED = (
        "The fractions for the percentages are not weighed.",
        "Sort a working sample of {needed_g:g} g, and weigh each fraction.",
        Action.WEIGH_FRACTIONS,
    )
    SHORT_PURITY_SAMPLE = (
        "The working sample for the percentages is short: {mass_g:g} g of the {needed_g:g} g needed.",
        "Sort and weigh a full one.",
        Action.WEIGH_FRACTIONS,
    )
    MASS_UNACCOUNTED = (
        "The fractions weigh {off_g:.4g} g {way} than their working sample of {mass_g:g} g, "
        "which could change the verdict.",
        "Weigh them again. If they still do not add up, test a new working sample.",
        Action.WEIGH_FRACTIONS,
    )
    FOUND_SINCE_WEIGHING = (
        "More has been found in the working sample since its fractions were weighed: {fractions}.",
        "Weigh them again, and give that as the reason.",
        Action.WEIGH_FRACTIONS,
    )
    NO_VARIETY_COVERED = (
        "The screen is not shown to catch any other variety in this lot.",
        "Screen it with a model that has a class for each of the lab's varieties, or leave out that factor.",
        Action.EDIT_LOT,
    )
    DEHULLED_TEST_NOT_VALIDATED = (
        "Plates were screened with no accepted validation of the dehulled test for pictures like them, "
        "in {mode} mode.",
        "Validate it on a few known red kernels, which screens them again.",
        Action.VALIDATE_DEHULLED,
    )
    NO_MODEL = (
        "Seeds were screened with no model, so the share missed is unknown.",
        "To pass the lot, screen its stored pictures again with a validated model.",
        Action.SCREEN_AGAIN,
    )
    NOT_VALIDATED = (
        "The model is not validated in {mode} mode for {crop}.",
        "Validate it on the lab's known seeds of that crop.",
        Action.VALIDATE,
    )
    FAILED_VALIDATION = (
        "The model failed its validation in {mode} mode, catching {caught} of {weedy} {kind} seeds.",
        "Screen the lot with a better model.",
    )
    WEAK_LOT_SCREEN = (
        "This lot's screen catches {caught:.1%} of the known {kind} seeds, and the lab asks for {least:.1%}.",
        "Teach a model with a higher sensitivity, validate it, void the plates and take them again.",
    )
    NO_CHECK_TODAY = (
        "Station {station} has no daily check for {day} of the camera and calibration used.",
        "Do today's check.",
        Action.DAILY_CHECK,
    )
    NO_CHECK_THAT_DAY = (
        "Station {station} has no daily check for {day} of the camera and calibration used.",
        "Void that day's plates and take them again.",
    )
    FAILED_CHECK = (
        "Plates were taken under a failed daily check ({station}, {day}).",
        "After a good check, void them and take them again.",
    )
    BALANCE_UNCHECKED = (
        "The balance of station {station} has not been checked for this sample.",
        "Weigh the {weight_g:g} g check weight, and enter the reading.",
        Action.CHECK_BALANCE,
    )
    BALANCE_FAILED = (
        "The balance read {balance_g:.10g} g in a failed daily check ({station}, {day}), so the sample's "
        "mass is in doubt.",
        "After a good check, void that day's plates, weigh the sample again, and take them again. "
        "Only if the reading was mistyped, correct it.",
        Action.CORRECT_CHECK,
    )
    NO_SCALE = (
        "Some pictures have no scale in mm.",
        "Void them, and take them again with a holder, a calibration or a given scale.",
    )
    OUTSIDE_VALIDATION = (
        "Pictures {trays} are unlike those of the validation. In picture {last}, {how}.",
        "{remedy}, void them and take them again; or validate on known seeds photographed like these.",
        Action.VOID,
    )
    VALIDATION_WITHOUT_RANGE = (
        "The validation in {mode} mode did not record how its pictures were taken.",
        "Validate the model again.",
        Action.VALIDATE,
    )
    VALIDATION_BELOW_RULES = (
        "The validation in {mode} mode caught {caught} of {weedy} {kind} seeds beside {cultivated} "
        "cultivated, and the lab now asks for {sensitivity:.4g}% and {seeds} seeds of each.",
        "Validate again, on more seeds or with a better model.",
        Action.VALIDATE,
    )
    UNUSED_FILES = (
        "These files could not be used or are not screened yet, so their seeds are not counted: {files}.",
        "Screen each, or take it again under the same name or on the bench page, or waive it with a reason.",
        Action.WAIVE,
    )
    OTHER_LOTS_PICTURES = (
        "Pictures {trays} show seeds of lot {other}.",
        "Void them in the lot that they do not belong to.",
        Action.VOID,
    )
    SIZE_UNLIKE_CROP = (
        "The seeds measure {length_mm:.1f} × {width_mm:.1f} mm, which no lot of {crop} does.",
        "Check the pictures' scale, and that the scheme is for this crop.",
    )
    WEIGHT_UNLIKE_SIZE = (
        "The thousand-seed weight is {tsw_g:g} g, but seeds of {length_mm:.1f} × {width_mm:.1f} mm "
        "weigh about {by_size_g:.0f} g.",
        "Weigh the seeds of two plates, or replicates of 100, and check the pictures' scale.",
        Action.WEIGH_REPLICATES,
    )
    UNLIKE_VARIETY = (
        "The lot is declared as {variety}, but {how}.",
        "Check that this is the right sample, and correct the variety. If an analyst finds it right, "
        "confirm it with a reason.",
        Action.CONFIRM_VARIETY,
    )
    WEIGHT_UNLIKE_VARIETY = (
        "The thousand-seed weight is {tsw_g:g} g, where earlier lots of {variety} had {usual_g:.3g} g.",
        "Weigh the seeds of two plates, or replicates of 100.",
        Action.WEIGH_REPLICATES,
    )
    SCHEME_TIGHTENED = (
        "Scheme '{scheme}' has been tightened since the lot was registered.",
        "Check the new limits and confirm them, which applies them to the lot.",
        Action.CONFIRM_SCHEME,
    )
    SCHEME_UNREADABLE = (
        "The file of scheme '{scheme}' cannot be read, and may have been tightened.",
        "{fault}",
    )
    RECEIVED_AFTER_TEST = (
        "The date received, {received_on}, is after the test.",
        "Correct it.",
        Action.EDIT_LOT,
    )
    MAT_NOT_MEASURED = (
        "The {paper} mat is not shown to be true to size.",
        "Measure the line on its left side, and enter the length.",
        Action.MEASURE_MAT,
    )
    MAT_RESCALED = (
        "Plates were taken on a {paper} mat that was printed at the wrong size.",
        "Void them, and take them again on a good print.",
        Action.VOID,
    )
    LOT_DETAILS_MISSING = "", "For the report, enter: {details}.", Action.EDIT_LOT
    LAB_DETAILS_MISSING = "", "For the report, enter: {details}.", Action.EDIT_LAB

    def __init__(self, fact: str, remedy: str, action: Action | None = None) -> None:
        self.fact, self.remedy, self.action = fact, remedy, action


class Obstacle:
    """An obstacle is worded as it is made, so a value that its sentences lack fails at once."""

    def __init__(self, code: ObstacleCode, **values: object) -> None:
        self.code, self.values, self.action = code, values, code.action
        self.fact, self.remedy = code.fact.format(**values), code.remedy.format(**values)

    def __str__(self) -> str:
        return f"{self.fact} {self.remedy}".strip()
