"""Open a model of format 1, whose encoder had learned the phases, and which kept no labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ae2_ros.encoder import Embedded, EncoderSpec
from ae2_ros.recordings import Labels
from ae2_ros.task.fit.limits import limits_of
from ae2_ros.task.fit.regression import blurred, gaussians
from ae2_ros.task.folder.contents import Arrays, tupled
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.model import Check, Exported, Model
from ae2_ros.task.observation.appearance import Appearance
from ae2_ros.task.observation.observer import Trust
from ae2_ros.task.observation.readout import Readout
from ae2_ros.task.places import Places
from ae2_ros.task.references import Reference

SPREAD = 0.15  # of a step
REST = {"ego": 2.0, "exo": 0.7}  # grey levels, as is usual: the runs' own pictures were not kept


def from_format_1(
    described: Mapping[str, Any], arrays: Arrays, jpegs: NDArray, onnx: bytes
) -> Model:
    """Its clips keep their phases. It has no descriptors of them, so no frame can look odd."""
    graph = StepGraph(**tupled(described["timeline"]))
    places = Places(graph)
    ends = np.cumsum(arrays["thumbnail_bytes"])
    stops = np.cumsum([facts["frames"] for facts in described["references"]])
    if stops[-1] != len(ends) or ends[-1] != len(jpegs):
        raise ValueError("its files do not match")
    thumbnails = np.split(jpegs, ends[:-1])
    references = []
    for facts, stop in zip(described["references"], stops, strict=True):
        rows = slice(stop - facts["frames"], stop)
        shown = thumbnails[rows] if facts["demonstration"] else []
        references.append(_reference(facts, graph, shown, *(arrays[n][rows] for n in _KEPT)))

    views, limits = (tuple(described["appearance"][name]) for name in ("views", "limits"))
    no_drifts = np.zeros((0, arrays["embeddings"].shape[1]), np.float32)
    return Model(
        Exported(onnx, EncoderSpec.from_json(described["encoder"])),
        tuple(references),
        Appearance(views, limits, arrays["bases"], arrays["blanks"], no_drifts),
        places,
        {view: _readout(places, view, references) for view in {r.view for r in references}},
        trust=Trust(temperature=described["temperature"]),
        limits=limits_of(places, []),
        check=Check(performed=graph.seconds),
        training=described["training"],
    )


_KEPT = ("stamps", "progress", "embeddings")


def _reference(
    facts: Mapping[str, Any],
    graph: StepGraph,
    thumbnails: list,
    stamps: NDArray,
    progress: NDArray,
    embeddings: NDArray,
) -> Reference:
    """A demonstration's phases become its labels, for when the model is fitted again."""
    steps = graph.step_of(progress)
    nothing = np.zeros((len(stamps), 0), np.uint8)
    reference = Reference(
        facts["name"],
        facts["view"],
        Embedded(stamps, embeddings.astype(np.float32), nothing.astype(np.float32), nothing),
        thumbnails=thumbnails,
        is_demonstration=facts["demonstration"],
        fingerprint=facts["fingerprint"],
        steps=steps,
        parts=((progress - graph.edges[steps]) / np.take(graph.shares, steps)).clip(0, 1),
        progress=progress,
    )
    if not facts["demonstration"] or len(graph.phases) == 1:
        return reference
    visited, starts = zip(*reference.visits(), strict=True)
    names, origins = tuple(graph.phases[s] for s in visited), (facts["name"],) * len(visited)
    return replace(reference, labels=Labels(visited, starts, None, origins, names))


def _readout(places: Places, view: str, references: list[Reference]) -> Readout:
    """The embedding is the code: its encoder was trained to make it one."""
    steps, parts, embeddings = (
        np.concatenate(
            [getattr(reference, name) for reference in references if reference.view == view]
        )
        for name in ("steps", "parts", "embeddings")
    )
    weights, offsets = gaussians(
        embeddings, blurred(places, True, SPREAD)[places.look_of(steps, parts)]
    )
    as_it_is = np.eye(len(weights), 2 * len(weights), dtype=np.float32)
    return Readout(as_it_is, weights, offsets, weights[:0], REST[view])
