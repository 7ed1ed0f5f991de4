"""Lay the labelled clips' steps over the clips of one view, by expectation-maximisation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.dynamics import Dynamics, Habits
from ae2_ros.task.fit.boundaries import Join, match_motion, offsets, shift
from ae2_ros.task.fit.clips import FittedClip
from ae2_ros.task.fit.guides import Guide
from ae2_ros.task.fit.regression import CrossFit, blurred, gaussians, look_codes
from ae2_ros.task.graph import StepGraph
from ae2_ros.task.places import Places

FRAMES, FRAMES_A_STEP = 100, 25  # of each clip are aligned: whichever is more
LOOKS, LOOKS_A_STEP = 60.0, 6.0  # independent looks that a whole clip is worth, likewise
RESTING = 0.3  # how densely a rest is sampled, beside work
STILLNESS = 3.0  # nats a look for a wait while at rest, and against it while at work
SMOOTH_ROUNDS, SHARP_ROUNDS = 6, 4
RIDGE, FOLDS = 1.5, 12
UNSEEN = 0.7  # of a good match: the evidence for a step that the view's labelled clips lack
# Against durations unlike the demonstrations', for 20 runs: at quite another pace, and at theirs.
STIFFNESS = (0.025, 8.0)
MOST_MISFIT = 30.0  # nats that one look can speak against a place
JUDGED_RUNS = 10  # on which a guide earns its weight
HABITS = Habits(setbacks=0.05, leaps=1e-9, restarts=0.0, late_start=1e-12)


@dataclass
class Grounds:
    """What the boundaries of one view rest on."""

    own_labels: int = 0  # labelled clips of the view itself
    pictures: float = 0.0  # the weight that the other view's pictures earned
    bridge: float = 0.0  # and that they earned through a synchronised camera
    timing: float = 0.0  # 1 if the labelled clips go at this view's pace, and near 0 at half of it
    guide: Guide | None = None  # of the pictures, by the looks of `Alignment.places`
    contrast: dict[Join, float] = field(default_factory=dict)  # how well pictures tell two steps
    motion: dict[Join, float] = field(default_factory=dict)  # how alike the two views move there

    @property
    def say_of_pictures(self) -> float:
        """Beside timing and motion. Durations at the view's own pace keep half of the say."""
        return max(self.pictures, self.bridge) * (1 - self.timing / 2)


class Alignment:
    """Each round learns what each place looks like from the other clips, then re-aligns.

    A clip starts at the start and ends at the end, but may linger, or go back and try again.
    All clips are thinned to equally many frames, and durations here are in those frames.
    """

    def __init__(
        self,
        graph: StepGraph,
        clips: Sequence[FittedClip],
        others: Sequence[FittedClip],
        twins: Mapping[FittedClip, FittedClip],
    ) -> None:
        """`graph` has the labelled clips' seconds. `others` are labelled, and of the other view."""
        self._clips, self._others, self._twins = clips, others, twins
        self._own = [clip for clip in clips if clip.is_labelled]
        count = max(FRAMES, round(FRAMES_A_STEP * graph.visits.sum()))
        self._looks = max(LOOKS, LOOKS_A_STEP * graph.visits.sum()) / count
        self._rows, periods = zip(*(_thinned(clip, count) for clip in clips), strict=True)
        active = self._at_rows([clip.busy for clip in clips])
        self._activity = active / (active + RESTING * (1 - active))
        self._graph, self._period = graph, float(np.median(periods))
        self._expected = self._expect(1.0)
        self.places = Places(self._expected)
        self._fold = np.eye(len(self.places.look_step), dtype=np.float32)[self.places.look]
        waiting = np.isin(self.places.look_step, graph.waits)
        self._stillness = STILLNESS * (1 - 2 * active[..., None]) * waiting
        self._dynamics = Dynamics(self.places, HABITS, tick=1.0)
        self.grounds = Grounds(own_labels=len(self._own), timing=self._kinship**10)

    def run(self) -> None:
        """Give the unlabelled clips their steps and parts."""
        guided = self._guidance()
        if self.grounds.say_of_pictures:
            self._expected = self._expect(1 - self.grounds.say_of_pictures)
            self._dynamics = Dynamics(Places(self._expected, self.places.parts), HABITS, tick=1.0)
        beliefs = self._believe(guided)
        if len(self._clips) > 1:
            features = self._at_rows([clip.components for clip in self._clips])
            features -= features.mean(1, keepdims=True)  # and with it, most of each clip's scene
            features /= np.sqrt(np.square(features).sum(-1).mean()) + 1e-9
            self._cross_fit = CrossFit(list(features), FOLDS)
            self._cross_fit.penalise(RIDGE * np.eye(features.shape[2]))
            beliefs = self._refine(beliefs, guided, SMOOTH_ROUNDS, jumps=False)
        if self._others and not self._own:
            beliefs = self._match_motion(beliefs)
        if len(self._clips) > 1:
            beliefs = self._refine(beliefs, guided, SHARP_ROUNDS, jumps=True)
        self._conclude(beliefs)

    def _expect(self, trust: float) -> StepGraph:
        """The more the pace differs from the labelled clips', the less their durations say."""
        graph, period = self._graph, self._period
        seconds, visits = Places(graph).seconds, np.append(graph.visits, 1.0)
        visits, waits = visits[: len(seconds)], np.isin(np.arange(len(seconds)), graph.waits)
        waited = seconds * waits * (RESTING + 0.1) / period
        waited *= min(0.7 * len(self._rows[0]) / (visits @ waited + 1e-9), 1)
        worked = max(self._activity.sum(1).mean() - 0.3 * visits @ waited, len(seconds))
        ratio = worked * period / (visits @ (seconds * ~waits) + 1e-9)
        self._kinship = 1.0 if self._own else 1 / (1 + 2 * abs(np.log(ratio)))
        shares = seconds ** (self._kinship * (1 if self._own else trust)) * ~waits
        return _lasting(graph, shares / (visits @ shares + 1e-9) * worked + waited)

    def _guidance(self) -> NDArray:
        """The labelled clips' evidence, (runs, frames, looks), by the weights that it earns."""
        clips, grounds = self._clips, self.grounds
        times = [clip.stamps[rows] for clip, rows in zip(clips, self._rows, strict=True)]
        guided = np.zeros(self._stillness.shape, np.float32)
        if self._own:
            guided += Guide.of(self.places, self._own, clips, times, _components).evidence()
            unseen = ~np.isin(self.places.look_step, np.concatenate([c.steps for c in self._own]))
            guided[..., unseen] = UNSEEN * guided.max(2).mean()
        if self._others:
            guide = grounds.guide = Guide.of(self.places, self._others, clips, times, _embeddings)
            grounds.pictures = self._earned(guide, np.arange(len(clips)))
            guided += grounds.pictures * guide.evidence()
        twins = [self._twins.get(clip) for clip in clips]
        if self._others and any(twins):
            bridged = np.flatnonzero([twin is not None for twin in twins])
            for vectors in (_embeddings, _components):
                bridge = Guide.of(self.places, self._others, twins, times, vectors)
                weight = self._earned(bridge, bridged)
                guided += weight * bridge.evidence()
                grounds.bridge = max(grounds.bridge, weight)
        return guided

    def _earned(self, guide: Guide, runs: NDArray) -> float:
        runs = runs[:: -(-len(runs) // JUDGED_RUNS)]

        def log_likelihoods(trials: NDArray) -> NDArray:
            evidence = self._looks * (trials + self._stillness[runs]).reshape(-1, *trials.shape[2:])
            activity = np.tile(self._activity[runs], (len(trials), 1))
            _, totals = self._dynamics.forward(
                evidence[..., self.places.look], np.ones(evidence.shape[1]), activity
            )
            return totals.reshape(trials.shape[:2]) / (self._looks * evidence.shape[1])

        return guide.earned(log_likelihoods, runs)

    def _believe(self, evidence: NDArray) -> NDArray[np.float32]:
        """(runs, frames, places), for labelled clips as if they had no labels."""
        places, end = self.places, self._dynamics.end
        if places.graph.afterwards:  # a run may stop at the task's end, or anywhere after it
            over = places.step == len(places.graph.phases)
            end = np.maximum(end, over | np.append(over[1:], False))
        evidence = (self._looks * (evidence + self._stillness))[..., places.look]
        return self._dynamics.posteriors(evidence, np.ones(evidence.shape[1]), self._activity, end)

    def _refine(self, beliefs: NDArray, guided: NDArray, rounds: int, jumps: bool) -> NDArray:
        places = self.places
        codes, blur = look_codes(places, jumps), blurred(places, jumps)
        for _ in range(rounds):
            looks = beliefs @ self._fold
            for own, clip, rows in zip(looks, self._clips, self._rows, strict=True):
                if clip.is_labelled:
                    own[:] = 0
                    own[
                        np.arange(len(rows)), places.look_of(clip.steps[rows], clip.parts[rows])
                    ] = 1
            self._pace(looks)
            looks = looks.reshape(-1, looks.shape[2])
            seen = self._cross_fit.predict(self._cross_fit.weights(looks @ codes))
            weights, offset = gaussians(seen, looks @ blur)
            fit = (seen @ weights + offset).reshape(self._stillness.shape)
            misfit = (fit.max(2, keepdims=True) - fit) / MOST_MISFIT
            beliefs = self._believe(guided - MOST_MISFIT * np.tanh(misfit))
        return beliefs

    def _pace(self, looks: NDArray) -> None:
        """Take durations half way from the expected ones to those that the runs now have."""
        places = self.places
        waiting = np.isin(places.look_step, places.graph.waits)
        spent = (looks * np.maximum(self._activity[..., None], waiting)).sum((0, 1)) / len(looks)
        visits = np.append(places.graph.visits, 1.0)[: len(places.parts)]
        found = np.bincount(places.look_step, spent) / visits.clip(min=0.1) + 0.5
        paced = _lasting(self._expected, np.sqrt(found * Places(self._expected).seconds))
        self._dynamics = Dynamics(Places(paced, places.parts), HABITS, tick=1.0)

    def _match_motion(self, beliefs: NDArray) -> NDArray[np.float32]:
        places, grounds = self.places, self.grounds
        steps, parts = places.locate(beliefs)
        work = np.maximum(self._activity, np.isin(steps, places.graph.waits)) + 0.05
        stir = self._at_rows([clip.stir for clip in self._clips])
        stiffness = np.interp(grounds.timing, (0, 1), STIFFNESS) * np.sqrt(20 / len(steps))
        grounds.contrast = grounds.guide.contrast(places, steps) if grounds.guide else {}
        grounds.motion = match_motion(
            places,
            self._others,
            stir,
            work,
            steps,
            parts,
            grounds.say_of_pictures,
            grounds.contrast,
            stiffness,
        )
        visits = np.append(places.graph.visits, 1.0)[: len(places.parts)].clip(min=0.1)
        spent = np.bincount(steps.ravel(), work.ravel(), len(visits)) / len(steps) / visits
        self._expected = _lasting(self._expected, spent + 0.5)
        at = self._fold.T[places.look_of(steps, parts)]
        return at / at.sum(2, keepdims=True)

    def _conclude(self, beliefs: NDArray) -> None:
        """Where a labelled clip's boundary is later than the runs agree on, so is every run's."""
        late: dict[Join, list[float]] = defaultdict(list)
        for clip, rows, own in zip(self._clips, self._rows, beliefs, strict=True):
            at = np.interp(np.arange(len(clip.stamps)), *_mean_index(rows))
            lower, upper = own[np.floor(at).astype(int)], own[np.ceil(at).astype(int)]
            steps, parts = self.places.locate(lower + (at % 1)[:, None] * (upper - lower))
            if clip.is_labelled:
                reach = 1.5 * clip.periods.sum() / max(self.places.graph.visits.sum(), 3)
                for join, gaps in offsets(clip, steps, reach).items():
                    late[join] += gaps
            else:
                clip.steps, clip.parts = steps, parts
        seconds = {join: float(np.median(gaps)) for join, gaps in late.items()}
        for clip in self._clips:
            if seconds and not clip.is_labelled:
                shift(clip, seconds)
        if self.grounds.guide:
            steps = self.places.locate(beliefs)[0]
            self.grounds.contrast = self.grounds.guide.contrast(self.places, steps)

    def _at_rows(self, values: Sequence[NDArray]) -> NDArray[np.float32]:
        return np.array(
            [own[rows] for own, rows in zip(values, self._rows, strict=True)], np.float32
        )


def _thinned(clip: FittedClip, count: int) -> tuple[NDArray[np.intp], float]:
    """Frames that are evenly spread over a clip's work, and the seconds of work between them."""
    used = clip.steps >= 0 if clip.is_labelled else clip.stamps >= clip.good_from
    total = np.cumsum(clip.periods * (clip.busy + RESTING * (1 - clip.busy)) * used)
    return np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1]), total[-1] / count


def _mean_index(rows: NDArray[np.intp]) -> tuple[NDArray, NDArray]:
    """Each frame among `rows` once, with the middle of the indices at which it stands."""
    frames, first, counts = np.unique(rows, return_index=True, return_counts=True)
    return frames, first + (counts - 1) / 2


def _lasting(graph: StepGraph, seconds: NDArray) -> StepGraph:
    """The graph with these durations, the last of which may be of what follows the end."""
    count = len(graph.phases)
    own = seconds.clip(min=0.5).tolist()
    return replace(graph, seconds=tuple(own[:count]), afterwards=sum(own[count:]))


def _components(clip: FittedClip) -> NDArray:
    return clip.components


def _embeddings(clip: FittedClip) -> NDArray:
    return clip.reference.embeddings
