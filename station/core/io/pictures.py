"""Finding, reading and writing picture files."""

import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from station.common.files import replacing, write_whole
from station.core.arrays import Array, Frame
from station.core.errors import NO_MAT, MatError, NotAPictureError, PictureError, UnusableFile
from station.core.io.bit_depth import reduce_to_8_bits
from station.core.io.decoding import FORMAT_NAMES, decode, opened
from station.core.io.resolution import recorded_scale
from station.core.mat.reading import MatReading, read_mat
from station.core.scale import Scale

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".heic", ".heif", ".hif"}
)
_OTHER_PICTURES = frozenset({".gif", ".jxl", ".jp2", ".dng", ".cr2", ".cr3", ".nef", ".arw"})
_SYSTEM_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx"})
_SIMULATED_KEY = "Seedstation-Simulated"
_HUGE_PIXELS = 40_000_000

OnProblem = Callable[[Exception], None]


@dataclass(frozen=True)
class Picture:
    """A decoded file. `frame` is uint8: height × width × 3 (RGB), or height × width."""

    frame: Frame
    path: Path
    simulated: bool = False
    scale: Scale | None = None
    """From the resolution that the file records, or from the mat."""
    mat: MatReading | None = None
    """Set if the file shows the printed mat, whose corrected field `frame` then is."""


def is_system_file(path: Path) -> bool:
    """Tell whether a file is one that Windows or macOS leaves in folders."""
    return path.name.startswith(".") or path.name.lower() in _SYSTEM_NAMES


def find_pictures(paths: Iterable[Path], on_problem: OnProblem, leave_out: Sequence[Path] = ()) -> list[Path]:
    """List the files given and those in the folders given, to any depth, each once.

    `leave_out` are sub-folders that receive the output.
    """
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        avoided = tuple({folder.resolve() for folder in leave_out} - {path.resolve()})
        files = list(_walk(path, on_problem, avoided)) if path.is_dir() else [path]
        if not files:
            on_problem(PictureError(f"{path}: the folder holds no {FORMAT_NAMES} picture."))
        for file in files:
            found.setdefault(os.path.abspath(file), file)  # noqa: PTH100 (a link is a picture of its own)
    return list(found.values())


def _walk(folder: Path, on_problem: OnProblem, avoided: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    try:
        entries = [] if real in avoided else sorted(folder.iterdir())
    except OSError as error:
        on_problem(UnusableFile(f"{folder}: the folder cannot be opened ({error.strerror}).", folder))
        return
    for entry in entries:
        if is_system_file(entry):
            continue
        if entry.is_dir():
            yield from _walk(entry, on_problem, (*avoided, real))
        elif entry.suffix.lower() in SUFFIXES:
            yield entry
        elif entry.suffix.lower() in _OTHER_PICTURES:
            on_problem(
                UnusableFile(f"{entry}: this format cannot be read. Save it as {FORMAT_NAMES}.", entry)
            )
        else:
            on_problem(NotAPictureError(f"{entry}: not named as a {FORMAT_NAMES} picture.", entry))


def output_paths(pictures: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Name each picture's output `folder/NAME.png`, with as much of its path as tells it from the others."""
    full = [path.resolve() for path in pictures]
    names = [Path(path.stem) for path in pictures]
    if len({str(name).casefold() for name in names}) < len(names):
        root = os.path.commonpath([path.parent for path in full])
        names = [path.parent.relative_to(root) / path.stem for path in full]
    uses = Counter(str(name).casefold() for name in names)
    targets = {}
    for path, name in zip(pictures, names, strict=True):
        suffix = path.suffix if uses[str(name).casefold()] > 1 else ""
        targets[path] = folder / f"{name}{suffix}.png"
    if folder.resolve() in {path.parent for path in full} or set(full) & {
        path.resolve() for path in targets.values()
    }:
        raise PictureError(f"{folder} holds the pictures themselves. Choose another folder to write to.")
    return targets


def is_huge(path: Path) -> bool:
    """Tell whether a picture is so large that a batch of its like should be decoded one at a time."""
    with suppress(PictureError), opened(path) as image:
        return image.width * image.height > _HUGE_PIXELS
    return False


def read_picture(path: Path) -> Picture:
    """Read a picture as it is seen: turned by its EXIF tag, in 8-bit sRGB, or grey if it has no colour."""
    path = Path(path)
    with opened(path) as image:
        simulated, scale = _SIMULATED_KEY in image.info, recorded_scale(image)
        frame = decode(image, path)
        return Picture(frame[..., 0].copy() if _is_grey(frame) else frame, path, simulated, scale)


def on_mat(picture: Picture) -> Picture:
    """Return a picture of the mat as its corrected field, with its scale, and any other picture as it is."""
    mat = read_mat(picture.frame)
    return replace(picture, frame=mat.frame, scale=mat.scale, mat=mat) if mat else picture


def require_mat(picture: Picture) -> Picture:
    """Refuse a picture that `on_mat` found no mat in."""
    if picture.mat is None:
        raise MatError(NO_MAT)
    return picture


def _is_grey(frame: Frame) -> bool:
    """A mono picture saved with three equal planes. Sampled rows settle most pictures at once."""
    return frame.ndim == 3 and all(
        (rows[..., 0] == rows[..., 1]).all() and (rows[..., 0] == rows[..., 2]).all()
        for rows in (frame[::64], frame)
    )


def to_uint8(frame: Array) -> Frame:
    """Return a frame of 8, 12 or 16 bits, height × width or height × width × 3, as contiguous uint8."""
    frame = np.asarray(frame)
    if frame.ndim == 3 and frame.shape[2] == 1:
        frame = frame[..., 0]
    if frame.shape[2:] not in ((), (3,)) or frame.ndim < 2 or frame.size == 0:
        raise PictureError(f"A frame must be height × width × 3 (RGB) or height × width, not {frame.shape}.")
    if frame.dtype == np.uint16:
        try:
            return reduce_to_8_bits(frame)
        except PictureError as error:
            raise PictureError(f"The frame cannot be read: {error}") from None
    if frame.dtype != np.uint8:
        raise PictureError(f"A frame must be uint8 or uint16, not {frame.dtype}. Convert it to 0–255.")
    return np.ascontiguousarray(frame)


def as_rgb(picture: Array) -> Frame:
    """Return a grey or RGB picture as height × width × 3."""
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture, np.uint8)


def encode(picture: Array, suffix: str = ".png", *options: int) -> bytes:
    """Encode a grey, RGB or RGBA picture as a file's content. OpenCV does it in half of Pillow's time."""
    swap = cv2.COLOR_RGBA2BGRA if picture.shape[2:] == (4,) else cv2.COLOR_RGB2BGR
    ordered = picture if picture.ndim == 2 else cv2.cvtColor(picture, swap)
    return cv2.imencode(suffix, ordered, options)[1].tobytes()


def write_picture(path: Path, frame: Array, simulated: bool = False) -> None:
    """Save a grey, RGB or RGBA frame as PNG. A simulated picture is marked in the file."""
    if not simulated:
        write_whole(Path(path), encode(frame))
        return
    # OpenCV cannot write the mark.
    mark = PngImagePlugin.PngInfo()
    mark.add_text(_SIMULATED_KEY, "yes")
    with replacing(Path(path)) as draft:
        Image.fromarray(frame).save(draft, "PNG", pnginfo=mark, compress_type=zlib.Z_RLE)
