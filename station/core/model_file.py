"""The model file: a zip of a JSON manifest and an ONNX graph. Opening one runs no code of its sender's."""

import hashlib
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from station.core.errors import ModelError
from station.core.manifest import FORMAT_VERSION, Manifest

_MANIFEST, _GRAPH = "manifest.json", "model.onnx"
_MOST_BYTES = {_MANIFEST: 32 * 2**20, _GRAPH: 512 * 2**20}


def content_hash(fields: dict[str, Any], graph: bytes) -> str:
    """Of the graph and of the manifest's fields as written, so that it holds in later releases too."""
    text = json.dumps({key: value for key, value in fields.items() if key != "sha256"}, sort_keys=True)
    return hashlib.sha256(text.encode() + graph).hexdigest()


def write_model_file(path: Path, manifest: Manifest, graph: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Written aside first, so that a full disk does not cost the model that was there.
    partial = path.with_name(path.name + ".partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest.model_dump(mode="json"), indent=1))
            archive.writestr(_GRAPH, graph)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_model_file(path: Path) -> tuple[Manifest, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sorted(member.filename for member in members) != sorted(_MOST_BYTES):
                raise ValueError(f"it must hold just {_MANIFEST} and {_GRAPH}")
            if any(member.file_size > _MOST_BYTES[member.filename] for member in members):
                raise ValueError("a part of it is over the size limit")
            fields, graph = dict(json.loads(archive.read(_MANIFEST))), archive.read(_GRAPH)
        if fields.get("format_version", 0) > FORMAT_VERSION:
            raise ModelError(f"{path} was made by a newer Seedstation. Upgrade this one to use it.")
        if fields.get("sha256") != content_hash(fields, graph):
            raise ValueError("its contents do not match its hash")
        return Manifest.model_validate(fields), graph
    except ValidationError as error:
        cause = f"its manifest has no valid {error.errors()[0]['loc'][0]}"
    except (zipfile.BadZipFile, zlib.error, ValueError, TypeError, EOFError, RuntimeError) as error:
        cause = str(error)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}. Give a model file that `train` wrote.") from None
    raise ModelError(f"{path} is damaged or is no model file ({cause}). Copy it again, or train a new one.")
