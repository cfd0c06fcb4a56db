"""The commands in the README and the manual, run as they are printed, on small simulated inputs.

Each is also parsed against the real command's options. Only those in `NOT_RUN` are left at that.
"""

import io
import re
import shlex
import shutil
import sys
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path

import cv2
import numpy as np
import pytest
import tomli
import typer
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from field_module.cli.app import app as field_app
from field_module.survey.simulation import demo
from field_module.survey.simulation.passes import Drive
from fixtures.simulator.scene import render
from fixtures.simulator.seeds import draw_seed
from fixtures.simulator.trays import lay_trays
from station.cli.app import app as station_app
from station.common.files import write_whole
from station.core.io.pictures import write_picture
from station.inspection.office.exports import write_table
from tests import lab
from tests.factors import PLATE_G, dehulled_plates, known_kernels
from tests.field_module import garden
from tests.first_month import PADDY_G, clear_suspects, known_paddy, paddy_plates
from tests.station.cli.test_models import write_classes

ROOT = Path(__file__).parents[1]
APPS = {"seedstation": station_app, "seedfield": field_app}
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]
# A page that goes on from where another ends is run after it, in the same home.
FOLLOWS = {
    "docs/first-month.md": "docs/first-day.md",
    "docs/people.md": "docs/first-day.md",
    "docs/reports.md": "docs/certification.md",
    "docs/records.md": "docs/certification.md",
}
# On this page and those that follow it, `serve` stands for the analyst's review, and each lot must pass.
WALK_THROUGH = "docs/first-day.md"
NOT_RUN = {
    r"^(pip|uv) ": "installs packages",
    r"^(python -m|\.ci/)": "runs the tests or a benchmark",
    r"^seedstation( demo)?$": "needs a terminal",
    r"^seedstation serve": "runs until it is stopped, and is tested in a browser",
    r"usb:\d|/dev/": "needs a device",
    r"postgresql://|restore /media/stick/move": "needs a database server",
}
# In full, its searches take a minute.
SHORTENED = {("seedfield", "compare"): ["--search-tries", "2"]}


def commands_of(page):
    """Each command of the page's shell blocks, as its words."""
    text = (ROOT / page).read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        for line in block.replace("\\\n", " ").replace("&&", "\n").splitlines():
            if (language == "sh" or line.startswith(tuple(APPS))) and (words := shlex.split(line, True)):
                yield words


def is_run(words):
    return not any(re.search(pattern, " ".join(words)) for pattern in NOT_RUN)


def parts_of(words):
    """(variables, program, arguments, the file that the output goes to)."""
    variables = dict(word.split("=", 1) for word in takewhile(re.compile(r"[A-Z_]+=").match, words))
    program, *arguments = words[len(variables) :]
    if ">" in arguments:
        return variables, program, arguments[:-2], arguments[-1]
    return variables, program, arguments, None


def all_commands(command, path):
    yield path, command
    for name, each in getattr(command, "commands", {}).items():
        yield from all_commands(each, (*path, name))


COMMANDS = dict(
    each for name, app in APPS.items() for each in all_commands(typer.main.get_command(app), (name,))
)


def parse(words):
    """Raises unless the command takes these arguments."""
    _, program, arguments, _ = parts_of(words)
    path = (program,)
    while arguments and (*path, arguments[0]) in COMMANDS:
        path = (*path, arguments.pop(0))
    command = COMMANDS[path]
    assert not (arguments and hasattr(command, "commands")), f"{path} has no command {arguments}"
    command.make_context(path[-1], arguments)


@pytest.mark.parametrize("page", PAGES)
def test_each_command_in_the_docs_exists_with_those_options(page):
    extras = tomli.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    for words in commands_of(page):
        if parts_of(words)[1] in APPS:
            parse(words)
        else:
            assert not is_run(words), f"{words} is neither ours nor in NOT_RUN"
            assert set(re.findall(r"\[(\w+)\]", " ".join(words))) <= set(extras)
            for benchmark in re.findall(r"benchmarks (\w+)", " ".join(words)):
                assert any(ROOT.glob(f"benchmarks/*/{benchmark}.py"))


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_each_help_has_an_example_that_parses(path):
    example = COMMANDS[path].epilog or ""
    assert example.startswith("Example: ")
    for line in example.removeprefix("Example: ").split("&&"):
        parse(shlex.split(line))


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_each_link_leads_to_a_file_and_heading_that_exist(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.is_file(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles]


def test_the_python_examples_run_and_the_names_in_their_tables_exist(
    seedstation, seedfield, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    seedstation("train", write_classes(tmp_path / "known", 1000), "--weedy", "black", "-o", "lab.model")
    seedfield("train", "weed-type", garden.photo_set(tmp_path / "photos"), "-o", "weeds.model")
    write_picture(Path("plate.png"), lab.frame(0))
    shutil.copy(photo := min(Path("photos").rglob("*.png")), "field.png")
    text, names = (ROOT / "docs/python.md").read_text("utf-8"), {}
    for block in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(block, names)

    assert len(names["areas_px"]) == len(names["flagged"]) == len(lab.scene(0).seeds)
    assert set(names["labels"]) == {photo.relative_to("photos").parts[0]}
    assert list(names["best"].point) == [3]
    tables = re.findall(r"^\| `(\w+)\.` .*\n((?:\|.*\n)+)", text, re.MULTILINE)
    assert [owner for owner, _ in tables] == ["kernels", "prediction"]
    for owner, rows in tables:
        for row in rows.splitlines():
            for name in re.findall(r"`(\w+)", row.split("|")[1]):
                assert hasattr(names[owner], name), name


@cache
def tray(number, weedy):
    """At a third of the camera's scale. `weedy` is the wells that hold a weedy seed."""
    rng = np.random.default_rng(number)
    (scene,) = lay_trays([draw_seed(rng, well in weedy) for well in range(1, 16)], number)
    return cv2.resize(
        render(scene, noise_seed=number), None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA
    )


def known_seeds(folder, first, page):
    if page == WALK_THROUGH:
        return known_paddy(folder, first)
    weedy = ["red", "black"] if page == "docs/models.md" else ["weedy"]
    for number in range(8):
        name = weedy[number // 2 % len(weedy)] if number % 2 else "cultivated"
        write_picture(folder / name / f"{number}.png", tray(first + number, range(16 * (number % 2))), True)
    return folder


def lot_pictures(folder, first=0):
    for number, well in enumerate((3, 9, 7)):
        write_picture(folder / f"{number}.png", tray(first + number, (well,)), True)
    return folder


def scans(folder):
    """With a recorded resolution."""
    for path in folder.rglob("*.png"):
        with Image.open(path) as picture:
            marks = PngInfo()
            for key, text in picture.text.items():
                marks.add_text(key, text)
            picture.save(path, dpi=(220, 220), pnginfo=marks, compress_level=0)


def field_pass(video):
    drawn = demo.drawn_pass(Drive(2, stop_s=None))
    drawn.write_video(video)
    drawn.write_log(video.with_suffix(".nmea"))


def provide(word, page):
    """Make the input that the docs call `word`, if it is one."""
    path = Path(word.removeprefix("logo="))
    makers = {
        "known-seeds": lambda: known_seeds(path, 100, page),
        "other-known-seeds": lambda: known_seeds(path, 200, page),
        "pictures": lambda: lot_pictures(path, 60),
        "trays": lambda: lot_pictures(path),
        "known-scans": lambda: scans(known_seeds(path, 100, page)),
        "other-known-scans": lambda: scans(known_seeds(path, 200, page)),
        "L8": lambda: scans(lot_pictures(path, 50)),
        "known-kernels": lambda: known_kernels(path),
        "plates": lambda: dehulled_plates(path),
        "logo.png": lambda: Image.new("RGB", (60, 30), "green").save(path),
        "arrivals.xlsx": lambda: write_table(path, [["Lot", "Mass (g)"], ["L8", 500.1]]),
        "pass.mp4": lambda: field_pass(path),
        "weeds.model": lambda: demo.train_demo_model().save(path),
        "paddy-plates": lambda: paddy_plates(path),
        "photos": lambda: garden.photo_set(path),
        "tiles": lambda: garden.masked_set(path),
        "other-tiles": lambda: garden.masked_set(path, 6, seed=1),
    }
    if re.search(r"[./]", word) and path.name in makers and not path.exists():
        makers[path.name]()


def pages_run_after(page):
    return [page, *(later for later, earlier in FOLLOWS.items() if earlier == page)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in FOLLOWS and any(map(is_run, commands_of(page)))]
)
def test_the_commands_of_a_page_succeed_in_order(page, seedstation, seedfield, home, tmp_path, monkeypatch):
    home.mkdir()
    (home / "rig.toml").write_text('[camera]\ndriver = "simulator"\n')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n" * 9))
    if page == WALK_THROUGH:
        monkeypatch.setattr(sys, "stdin", io.StringIO("a few words\n" * 2))
        monkeypatch.setenv("SEEDSTATION_PASSWORD", "a few words")
        write_whole(tmp_path / "etc/seedstation/password", b"a few words\r\n")
    monkeypatch.setattr(demo, "Drive", lambda: Drive(2, stop_s=None))

    def here(word):
        return str(tmp_path / word[1:]) if word.startswith("/") else word

    for words in (words for each in pages_run_after(page) for words in commands_of(each)):
        if page == WALK_THROUGH and words[1] == "serve":
            clear_suspects(seedstation, "L2" if "--model" in words else "L1")
        if not is_run(words):
            continue
        variables, program, arguments, output = parts_of(words)
        for before, word in pairwise(arguments):
            if before not in ("-o", "--pictures", "--masks"):
                provide(word, page)
        if arguments[0] == "inspect" and "--dehulled" in arguments:
            arguments += ["--mass-g", str(PLATE_G)]
        if page == WALK_THROUGH and arguments[:2] == ["lot", "new"]:
            arguments += ["--mass-g", str(PADDY_G)]
        arguments += SHORTENED.get((program, arguments[0]), [])
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, here(value))
            done = {"seedstation": seedstation, "seedfield": seedfield}[program](*map(here, arguments))
        assert done.returncode == 0, f"{shlex.join(words)}\n{done.stdout}{done.stderr}"
        if output:
            assert done.stdout.count("\n") > 1
        if "-o" in arguments:
            assert Path(arguments[arguments.index("-o") + 1]).exists()
        if page == WALK_THROUGH and arguments[:2] == ["lot", "show"]:
            assert "Verdict: pass" in done.stdout, done.stdout
