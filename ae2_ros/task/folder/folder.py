"""The model folder: versioned, checked when read, and replaced whole or not at all."""

import hashlib
import io
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from ae2_ros.atomic import naming_full_disk
from ae2_ros.errors import Ae2Error
from ae2_ros.sample import model_path
from ae2_ros.task.folder.contents import put_together, taken_apart
from ae2_ros.task.model import Model

FORMAT = "ae2_ros model"
FORMAT_VERSION = 2
MANIFEST, ENCODER, REFERENCES, THUMBNAILS = FILES = (
    "model.json",
    "encoder.onnx",
    "references.npz",
    "thumbnails.npy",
)
INT8, BOUNDARIES = "encoder_int8.onnx", "boundaries.jpg"  # a model may be without these

Illustrate = Callable[[Model, Path], None]  # draws BOUNDARIES at a path


def read_model(path: Path | str) -> Model:
    """Read a whole model into memory, refusing one that is incomplete, mismatched or too new."""
    folder = Path(model_path(path)).expanduser()
    manifest = _read_manifest(folder)
    with _blaming(folder / MANIFEST):
        is_old = manifest["format_version"] == 1
        hashes = {ENCODER: manifest["encoder_sha256"]} if is_old else manifest["sha256"]
        parts = {name: _read(folder, name, hashes) for name in (*FILES[1:], *({INT8} & {*hashes}))}
        with _blaming(folder / REFERENCES):
            arrays = dict(np.load(io.BytesIO(parts.pop(REFERENCES))))
        with _blaming(folder / THUMBNAILS):
            jpegs = np.load(io.BytesIO(parts.pop(THUMBNAILS)))
        if not is_old:
            return put_together(manifest, arrays, jpegs, parts[ENCODER], parts.get(INT8))
        if str(arrays["encoder_sha256"]) != manifest["encoder_sha256"]:
            raise _mismatch(folder / REFERENCES)

        from ae2_ros.task.folder.migration import from_format_1

        return from_format_1(manifest, arrays, jpegs, parts[ENCODER])


def check_replaceable(target: Path) -> None:
    """Refuse a target that holds something other than a model, or that cannot be written."""
    place = target.resolve()
    parent = next(folder for folder in (*place.parents, place) if folder.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise Ae2Error(f"{target} cannot be written: {parent} is not a folder that you can write.")
    if place.is_mount():
        raise Ae2Error(f"{target} is a mount point, which cannot be replaced; name a folder in it.")
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    try:
        _read_manifest(target)
    except Ae2Error as error:
        raise Ae2Error(f"{target} will not be replaced; choose another folder. {error}") from error


def write_model(model: Model, target: Path, illustrate: Illustrate | None = None) -> None:
    """Write `model` beside `target` and rename it into place. The user's own files there stay."""
    with _locked(target):
        _replace(model, target, illustrate)


def update_model(
    folder: Path, change: Callable[[Model], Model], illustrate: Illustrate | None = None
) -> Model:
    """Read, change and write a model, while any other writer of it waits."""
    _read_manifest(folder)
    with _locked(folder):
        model = change(read_model(folder))
        _replace(model, folder, illustrate)
    return model


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    """The lock lies beside the folder, since the folder itself is replaced."""
    check_replaceable(target)
    place = target.resolve()
    with FileLock(place.with_name(f".{place.name}.lock")):
        yield


def _replace(model: Model, target: Path, illustrate: Illustrate | None) -> None:
    target, own = target.resolve(), (*FILES, INT8, BOUNDARIES)
    new, old = (target.with_name(f".{target.name}.{os.getpid()}.{end}") for end in ("new", "old"))
    try:
        if target.exists():
            shutil.copytree(
                target, new, True, lambda at, _: own if Path(at) == target else (), os.link
            )
        new.mkdir(parents=True, exist_ok=True)
        with naming_full_disk(target):
            _write_parts(model, new)
            if illustrate:
                illustrate(model, new / BOUNDARIES)
        if target.exists():
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, EOFError, BadZipFile) as error:
        raise Ae2Error(f"{path} is damaged ({error!r}); copy the model again.") from error


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not folder.exists():
        raise Ae2Error(f"The model folder {folder} does not exist.")
    if not path.is_file():
        raise Ae2Error(f"{folder} is not a model folder: it has no {MANIFEST}.")
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise Ae2Error(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise Ae2Error(f"{path} does not describe an ae2_ros model.")
    version = manifest.get("format_version")
    if not isinstance(version, int) or version < 1:
        raise Ae2Error(f"{path} has format version {version!r}, which no release has written.")
    if version > FORMAT_VERSION:
        raise Ae2Error(
            f"{path} has format version {version}, newer than the {FORMAT_VERSION} "
            "that this ae2_ros reads; upgrade ae2_ros."
        )
    return manifest


def _read(folder: Path, name: str, hashes: dict[str, str]) -> bytes:
    if not (folder / name).is_file():
        raise Ae2Error(f"The model {folder} is incomplete: {name} is missing.")
    content = (folder / name).read_bytes()
    if name in hashes and hashlib.sha256(content).hexdigest() != hashes[name]:
        raise _mismatch(folder / name)
    return content


def _mismatch(path: Path) -> Ae2Error:
    return Ae2Error(f"{path} is not the one that {MANIFEST} was written for; copy the model again.")


def _write_parts(model: Model, folder: Path) -> None:
    described, arrays, jpegs = taken_apart(model)
    (folder / ENCODER).write_bytes(model.onnx)
    if model.int8:
        (folder / INT8).write_bytes(model.int8)
    np.save(folder / THUMBNAILS, jpegs)
    np.savez(folder / REFERENCES, **arrays)  # type: ignore[arg-type]
    names = (*FILES[1:], *([INT8] if model.int8 else []))
    hashes = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}
    manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "sha256": hashes, **described}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
