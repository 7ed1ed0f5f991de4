"""The model folder on disk: versioned, checked when read, and replaced whole or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ae2_ros.encoder import EncoderSpec
from ae2_ros.errors import Ae2Error
from ae2_ros.sample import model_path
from ae2_ros.task.appearance import Appearance
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.model import Model
from ae2_ros.task.references import Reference

FORMAT = "ae2_ros model"
FORMAT_VERSION = 1
MANIFEST, ENCODER, REFERENCES, THUMBNAILS = FILES = (
    "model.json",
    "encoder.onnx",
    "references.npz",
    "thumbnails.npy",
)


def read_model(path: Path | str) -> Model:
    """Open a model folder, refusing one that is incomplete, mismatched or too new."""
    folder = Path(model_path(path)).expanduser()
    manifest = _read_manifest(folder)
    for name in FILES:
        if not (folder / name).is_file():
            raise Ae2Error(f"The model {folder} is incomplete: {name} is missing.")
    with _blaming(folder / MANIFEST):
        return _read_parts(folder, manifest)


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


def write_model(model: Model, target: Path) -> None:
    """Write `model` beside `target` and rename it into place. The user's own files there stay."""
    check_replaceable(target)
    target = target.resolve()
    new, old = (target.with_name(f".{target.name}.{os.getpid()}.{end}") for end in ("new", "old"))
    try:
        if target.exists():
            shutil.copytree(
                target, new, True, lambda at, _: FILES if Path(at) == target else (), os.link
            )
        new.mkdir(parents=True, exist_ok=True)
        _write_parts(model, new)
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


def _read_parts(folder: Path, manifest: dict[str, Any]) -> Model:
    onnx = (folder / ENCODER).read_bytes()
    with _blaming(folder / REFERENCES), (folder / REFERENCES).open("rb") as file:
        arrays = dict(np.load(file))
    for name, found in (
        (ENCODER, hashlib.sha256(onnx).hexdigest()),
        (REFERENCES, str(arrays["encoder_sha256"])),
    ):
        if found != manifest["encoder_sha256"]:
            raise Ae2Error(f"{folder / name} is not the one that {MANIFEST} was written for.")
    with _blaming(folder / THUMBNAILS):
        jpegs = np.asarray(np.load(folder / THUMBNAILS, mmap_mode="r"))  # read only when drawn
    ends = np.cumsum(arrays["thumbnail_bytes"])
    frames = [entry["frames"] for entry in manifest["references"]]
    if sum(frames) != len(ends) or ends[-1] != len(jpegs):
        raise Ae2Error(f"In {folder}, {MANIFEST}, {REFERENCES} and {THUMBNAILS} do not match.")
    thumbnails = np.split(jpegs, ends[:-1])

    references = []
    for entry, stop in zip(manifest["references"], np.cumsum(frames), strict=True):
        rows = slice(stop - entry["frames"], stop)
        references.append(
            Reference(
                entry["name"],
                entry["view"],
                arrays["stamps"][rows],
                arrays["progress"][rows],
                arrays["embeddings"][rows].astype(np.float32),
                thumbnails[rows] if entry["demonstration"] else (),
                entry["fingerprint"],
            )
        )
    return Model(
        onnx,
        EncoderSpec(**_with_tuples(manifest["encoder"])),
        StepGraph(**_with_tuples(manifest["timeline"])),
        tuple(references),
        Appearance(
            **_with_tuples(manifest["appearance"]), bases=arrays["bases"], blanks=arrays["blanks"]
        ),
        manifest["training"],
        manifest["temperature"],
    )


def _write_parts(model: Model, folder: Path) -> None:
    digest = hashlib.sha256(model.onnx).hexdigest()
    references = model.references
    none = np.zeros(0, np.uint8)
    jpegs = [jpeg for r in references for jpeg in r.thumbnails or [none] * len(r.stamps)]
    (folder / ENCODER).write_bytes(model.onnx)
    np.save(folder / THUMBNAILS, np.concatenate(jpegs))
    np.savez(
        folder / REFERENCES,
        encoder_sha256=digest,
        stamps=np.concatenate([r.stamps for r in references]),
        progress=np.concatenate([r.progress for r in references]),
        embeddings=np.concatenate([r.embeddings for r in references]).astype(np.float16),
        thumbnail_bytes=[len(jpeg) for jpeg in jpegs],
        bases=model.appearance.bases,
        blanks=model.appearance.blanks,
    )
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "encoder_sha256": digest,
        "encoder": asdict(model.spec),
        "timeline": asdict(model.graph),
        "appearance": {
            "views": model.appearance.views,
            "limits": model.appearance.limits,
            "usual_motion": model.appearance.usual_motion,
        },
        "temperature": model.temperature,
        "training": model.training,
        "references": [
            {
                "name": r.name,
                "view": r.view,
                "fingerprint": r.fingerprint,
                "frames": len(r.stamps),
                "demonstration": r.is_demonstration,
            }
            for r in references
        ],
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in fields.items()}
