"""Find the clips that are not one whole, good run of the task, before they can mislead."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ae2_ros.task.fit.clips import FittedClip
from ae2_ros.task.fit.limits import LEAST_ODDNESS, Replay
from ae2_ros.task.graph import StepGraph, stretches
from ae2_ros.task.observation.motion import USUAL

STILL = 0.5  # grey levels of motion, which a clip that shows anything exceeds
FLAT = 2.0  # grey levels of contrast
SAMPLES = 40  # frames of each run are compared
MOST_PEERS = 16
FOREIGN = 2.2  # times the usual distance between runs
SHORTER, CLOSER = 0.87, 0.6
UNLIKE = 1.6  # times longer or shorter than three standard deviations of the others allow
LEAST_CLIPS = 4  # with fewer, none can be called unlike the others
OUTLYING = 3.0  # times the median run's oddness
FUMBLING = 3.0  # times as long as the other runs take to get going


def screen_pictures(clips: Sequence[FittedClip]) -> Iterator[str]:
    """Set aside the clips that are blank or frozen, unless no other demonstration has labels."""
    flaws = {clip: flaw for clip in clips if (flaw := _flaw(clip))}
    has_other_labels = any(clip.reference.labels for clip in clips if clip not in flaws)
    for clip, flaw in flaws.items():
        if has_other_labels or not clip.reference.labels or clip.reference.view == "ego":
            yield _set_aside(clip, 0.0, flaw)
        else:
            clip.motion = np.full(len(clip.stamps), USUAL)
            yield f"{clip.reference.name} {flaw}. Only its labels' times are used; film it again."


def screen_runs(runs: Sequence[FittedClip]) -> Iterator[str]:
    """Set aside the unlabelled runs that show another task, or only the start of this one."""
    if len(runs) < 3:
        return
    work = [np.cumsum(run.periods * (run.activity + 0.02)) for run in runs]
    along = (np.arange(SAMPLES) + 0.5) / SAMPLES
    samples = np.stack(
        [r.components[np.searchsorted(w, along * w[-1])] for r, w in zip(runs, work, strict=True)]
    )
    lengths = np.array([own[-1] for own in work])
    peers = np.unique(lengths.argsort()[np.linspace(0, len(runs) - 1, MOST_PEERS).astype(int)])
    norms = np.square(samples).sum(2)
    gaps = (
        norms[:, None, :, None]
        + norms[peers, None]
        - 2 * samples[:, None] @ samples[peers].swapaxes(1, 2)
    )
    others = np.arange(len(runs))[:, None] != peers  # (runs, peers), like what follows

    apart = np.nanmedian(np.where(others, gaps.min(3).mean(2), np.nan), 1)
    foreign = (apart > FOREIGN * np.median(apart)) & (len(runs) >= LEAST_CLIPS)
    reached, at_ends = _open_ends(gaps), gaps[:, :, -2:]
    there = np.take_along_axis(at_ends, reached[..., None, None], 3).mean((2, 3))
    longer = others & ~foreign[peers] & (lengths[:, None] < SHORTER * lengths[peers])
    prefix = (reached < SHORTER * SAMPLES) & (there < CLOSER * at_ends[..., -4:].min(3).mean(2))
    for index, run in enumerate(runs):
        votes = (prefix & longer)[index].sum()
        if run.is_labelled:
            continue
        if foreign[index]:
            yield _set_aside(run, 0.0, "looks like none of the other runs, as if of another task")
        elif votes >= max(min(2, len(runs) - 2), 0.4 * longer[index].sum()):
            part = np.median(reached[index, (prefix & longer)[index]] + 1) / SAMPLES
            yield _set_aside(run, run.stamps[-1], f"stops early, about {part:.0%} of the way")


def screen_labels(phases: Sequence[str], labelled: Sequence[FittedClip]) -> Iterator[str]:
    """Set aside labelled clips that lack the last step, and name those of odd proportions."""
    lengths = np.ma.masked_all((len(labelled), len(phases)))  # log seconds of a visit
    for own, clip in zip(lengths, labelled, strict=True):
        for step, frames in stretches(clip.steps):
            if 0 <= step < len(phases):
                own[step] = np.log(clip.periods[frames].sum())
    finishes = ~np.ma.getmaskarray(lengths)[:, -1]
    for index, clip in enumerate(labelled):
        if not finishes[index] and finishes.mean() > 0.6:
            yield _set_aside(clip, clip.stamps[-1], f"is labelled without '{phases[-1]}'")
        elif len(labelled) >= LEAST_CLIPS and len(phases) > 1:
            others = lengths[np.arange(len(labelled)) != index]
            usual = np.ma.median(others, 0)
            beyond = (np.abs(lengths[index] - usual) - 3 * others.std(0)).filled(0)
            if beyond.max() > np.log(UNLIKE):
                step = int(beyond.argmax())
                yield (
                    f"{clip.reference.name} is unlike the other labelled clips: '{phases[step]}' "
                    f"takes {np.exp(lengths[index, step]):.1f} s in it, and "
                    f"{np.exp(usual[step]):.1f} s in them. Check its labels, or mark it exclude "
                    "in outcomes.csv."
                )


def screen_starts(graph: StepGraph, runs: Sequence[FittedClip]) -> Iterator[str]:
    """Trim the aligned runs that work for long before they get anywhere."""
    if len(runs) < LEAST_CLIPS:
        return
    starts, spent = [], []
    for run in runs:
        first = np.flatnonzero((run.steps == run.steps[0]) & (run.parts < 0.5))
        last = first[first < len(run.steps) * 0.8].max(initial=0)
        starts.append(last)
        spent.append(np.cumsum(run.periods * run.activity))
    took = np.array([own[start] for own, start in zip(spent, starts, strict=True)])
    usual, whole = np.median(took), np.median([own[-1] for own in spent])
    for run, own, seconds in zip(runs, spent, took, strict=True):
        if not run.is_labelled and seconds > max(FUMBLING * usual, usual + 0.25 * whole):
            run.good_from = run.stamps[np.searchsorted(own, seconds - usual)]
            yield (
                f"{run.reference.name} begins with long fumbling, and is used from "
                f"{run.good_from:.1f} s on. Cut it there, or mark it exclude in outcomes.csv."
            )


def screen_replays(graph: StepGraph, replays: Sequence[Replay]) -> Iterator[str]:
    """Cut short the runs in which a tracker that knows the others sees no end, or much oddness."""
    if len(replays) <= LEAST_CLIPS:
        return
    oddest = max(OUTLYING * np.median([own.extremes.oddness for own in replays]), 2 * LEAST_ODDNESS)
    reached = np.array([graph.edges[own.said.max(initial=0) + 1] for own in replays])
    for own, part in zip(replays, reached, strict=True):
        run, at = own.run, own.run.good_from + own.extremes.oddest_at
        if run.reference.outcome:
            continue
        if part < SHORTER < np.median(reached) and not run.is_labelled:
            run.steps[:] = -1
            yield _set_aside(run, run.stamps[-1], "stops early")
        elif own.extremes.oddness > oddest:
            run.good_until = max(at - 3.0, 0.0)
            yield (
                f"{run.reference.name} seems to go wrong at about {at:.0f} s, and only what comes "
                "before is used. Mark it failed or succeeded in outcomes.csv."
            )


def _flaw(clip: FittedClip) -> str:
    glances = clip.reference.seen.glances
    if glances.size and np.quantile(glances.std((1, 2)).max(1), 0.9) < FLAT:
        return "is black or blank"
    if np.quantile(clip.motion, 0.98) < STILL * min(clip.view.rest, 1):
        return "shows no motion, as from a frozen camera"
    return ""


def _open_ends(gaps: NDArray) -> NDArray[np.intp]:
    """For (..., frames, frames) distances: where the cheapest path from the first frames ends."""
    total = gaps[..., 0, :] + np.where(np.arange(gaps.shape[-1]) < 3, 0, np.inf)
    for frame in range(1, gaps.shape[-2]):
        best = total.copy()
        for leap in (1, 2, 3):
            np.minimum(best[..., leap:], total[..., :-leap], out=best[..., leap:])
        total = best + gaps[..., frame, :]
    return total.argmin(-1)


def _set_aside(clip: FittedClip, good_until: float, what: str) -> str:
    clip.good_until = good_until
    use = "Only what it shows is used" if good_until else "It is not used"
    return f"{clip.reference.name} {what}. {use}; mark it failed or exclude in outcomes.csv."
