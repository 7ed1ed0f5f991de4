"""A model as JSON and arrays, and back: format 2."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded, EncoderSpec
from ae2_ros.recordings import Labels, Outcome
from ae2_ros.task.dynamics import Habits
from ae2_ros.task.following.outcome import Limits
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.model import Boundary, Check, Exported, Model
from ae2_ros.task.observation.appearance import Appearance
from ae2_ros.task.observation.observer import Trust
from ae2_ros.task.observation.readout import Readout
from ae2_ros.task.places import Places
from ae2_ros.task.references import Reference

Arrays = Mapping[str, NDArray]
_FACTS = ("name", "view", "is_demonstration", "fingerprint", "episode", "excluded")
_READOUT = [field.name for field in fields(Readout) if field.name != "rest"]


def taken_apart(model: Model) -> tuple[dict[str, Any], Arrays, NDArray[np.uint8]]:
    """What JSON can hold, the arrays, and the thumbnails end to end."""
    appearance = model.appearance
    arrays = {"bases": appearance.bases, "blanks": appearance.blanks}
    arrays["drifts"] = appearance.drifts.astype(np.float16)
    for view, readout in model.readouts.items():
        arrays |= {f"{view}/{name}": getattr(readout, name) for name in _READOUT}
    for number, reference in enumerate(model.references):
        arrays |= {f"{number}/{name}": value for name, value in _arrays(reference).items()}
    described = {
        "encoder": asdict(model.spec),
        "graph": asdict(model.graph),
        "parts": model.places.parts.tolist(),
        "appearance": {"views": appearance.views, "limits": appearance.limits},
        "rest": {view: readout.rest for view, readout in model.readouts.items()},
        **{name: asdict(getattr(model, name)) for name in ("habits", "trust", "limits", "check")},
        "scales": model.scales,
        "training": model.training,
        "references": list(map(_facts, model.references)),
    }
    jpegs = [jpeg for reference in model.references for jpeg in reference.thumbnails]
    return described, arrays, np.concatenate(jpegs)


def put_together(
    described: Mapping[str, Any], arrays: Arrays, jpegs: NDArray, onnx: bytes, int8: bytes | None
) -> Model:
    """The inverse of `taken_apart`."""
    graph = StepGraph(**tupled(described["graph"]))
    references = []
    for number, facts in enumerate(described["references"]):
        ends = np.cumsum(arrays[f"{number}/thumbnail_bytes"])
        *thumbnails, jpegs = np.split(jpegs, ends)
        references.append(_reference(facts, arrays, number, thumbnails, graph))
    check = tupled(described["check"])
    check["boundaries"] = tuple(Boundary(**boundary) for boundary in check["boundaries"])
    return Model(
        Exported(onnx, EncoderSpec.from_json(described["encoder"]), int8),
        tuple(references),
        Appearance(
            **tupled(described["appearance"]),
            bases=arrays["bases"],
            blanks=arrays["blanks"],
            drifts=arrays["drifts"].astype(np.float32),
        ),
        Places(graph, described["parts"]),
        {
            view: Readout(**{name: arrays[f"{view}/{name}"] for name in _READOUT}, rest=rest)
            for view, rest in described["rest"].items()
        },
        Habits(**described["habits"]),
        Trust(**described["trust"]),
        Limits(**tupled(described["limits"])),
        Check(**check),
        described["training"],
        tuple(described["scales"]),
    )


def tupled(value: Any) -> Any:
    """What JSON gave, with tuples for its lists."""
    if isinstance(value, dict):
        return {key: tupled(own) for key, own in value.items()}
    return tuple(map(tupled, value)) if isinstance(value, list) else value


def _facts(reference: Reference) -> dict[str, Any]:
    labels = reference.labels and asdict(reference.labels) | {"origins": ()}
    outcome = reference.outcome and asdict(reference.outcome)
    return {name: getattr(reference, name) for name in _FACTS} | {
        "labels": labels,
        "outcome": outcome,
    }


def _arrays(reference: Reference) -> dict[str, NDArray]:
    seen = reference.seen
    vectors = {"embeddings": seen.embeddings, "descriptors": seen.descriptors}
    vectors |= {} if reference.close_ups is None else {"close_ups": reference.close_ups}
    return {
        "stamps": seen.stamps,
        **{name: own.astype(np.float16) for name, own in vectors.items()},
        "glances": seen.glances,
        "steps": reference.steps,
        "parts": reference.parts,
        "thumbnail_bytes": np.array([len(jpeg) for jpeg in reference.thumbnails], np.int64),
    }


def _reference(
    facts: Mapping[str, Any], arrays: Arrays, number: int, thumbnails: list, graph: StepGraph
) -> Reference:
    steps, parts = arrays[f"{number}/steps"], arrays[f"{number}/parts"]
    labels = facts["labels"] and tupled(facts["labels"])
    if labels:
        labels["origins"] = (f"the model's {facts['name']}",) * (len(labels["steps"]) + 1)
    return Reference(
        **{name: facts[name] for name in _FACTS},
        seen=Embedded(*(arrays[f"{number}/{field.name}"] for field in fields(Embedded))),
        close_ups=arrays.get(f"{number}/close_ups"),
        thumbnails=thumbnails,
        labels=labels and Labels(**labels),
        outcome=facts["outcome"] and Outcome(**facts["outcome"]),
        steps=steps,
        parts=parts,
        progress=graph.progress_at(steps, parts),
    )
