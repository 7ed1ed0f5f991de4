"""`ae2 label`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ae2_ros.encoder.session import Device
from ae2_ros.errors import Ae2Error
from ae2_ros.imitation import findings, progress_file
from ae2_ros.imitation.annotated_copy import check_copy, write_copy
from ae2_ros.imitation.frame_labels import label_frames
from ae2_ros.imitation.ranks import Rank
from ae2_ros.imitation.score_file import SCORE, SIGNAL, score_path, write_score
from ae2_ros.output_files import EPISODE_OUTCOMES, PROGRESS, check_output
from ae2_ros.progress_bar import with_progress
from ae2_ros.recordings import choose, find_recordings
from ae2_ros.recordings.discovery import is_lerobot, is_recording
from ae2_ros.recordings.lerobot.dataset import Dataset
from ae2_ros.sample import model_path
from ae2_ros.tracker import Tracker


def main(
    model: Path,
    source: Path,
    /,
    camera: str | None = None,
    out: Path | None = None,
    episodes: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    repo_id: str | None = None,
    annotate: Path | None = None,
    device: Device = "auto",
) -> None:
    """Write progress for every frame of many episodes, and say which of them went wrong.

    A run that was stopped goes on where it was. Under torchrun, the processes share the episodes.

    Args:
        model: A model folder, or `sample`.
        source: A LeRobot data set, or a folder of recordings, which are numbered in name order.
        camera: The robot's own camera or image topic, if there are several.
        out: Where to write, in place of SOURCE/ae2_progress.parquet. ae2_episodes.csv goes beside.
        episodes: Label only these: numbers such as 0:40,45, or names.
        exclude: Leave these out.
        repo_id: The data set's name in LeRobot, such as anna/pour. With it, progress is also
            written to SOURCE/scores/ae2.parquet, for LeRobot 0.7.
        annotate: A new folder, for a copy of the data set that has the phases as subtasks.
        device: Where the encoder runs.
    """
    rank = Rank.from_environment()
    chosen = choose(find_recordings(source, camera), episodes, exclude)
    dataset = Dataset(source) if is_lerobot(source) else None
    out = out or (source.parent if is_recording(source) else source) / progress_file.FILE_NAME
    outcomes = out.parent / findings.FILE_NAME
    check_output(out, PROGRESS, [outcomes])
    check_output(outcomes, EPISODE_OUTCOMES)
    _check_exports(dataset, out, repo_id, annotate, rank)
    rank.claim_gpu()
    tracker = Tracker.load(model, device, rank.threads)
    labels = progress_file.ProgressFile(out, model_path(model), chosen)

    share = list(chosen)[rank.index :: rank.count]
    pending = [number for number in share if not labels.has(number)]
    if len(pending) < len(share):
        print(f"{len(share) - len(pending)} of {len(share)} episodes are labelled already.")
    for number in with_progress(pending, "Labelling", len(share), len(share) - len(pending)):
        labels.add(number, label_frames(chosen[number], number, tracker))
    table = labels.finish()
    if table is None:
        print(f"Rank {rank.index} of {rank.count} is done; the last one writes {out}.")
        return

    names = {n: str(n) if dataset else one.name.split("/", 1)[-1] for n, one in chosen.items()}
    found = findings.read_findings(table)
    findings.write_findings(outcomes, found, names)
    print(f"{out}: {len(table)} frames of {len(chosen)} episodes.")
    _report(found, names, for_lerobot=dataset is not None)
    if dataset and repo_id:
        write_score(dataset, repo_id, table)
        print(f"To weight frames by {score_path(dataset)}, add to lerobot-train:")
        print(f"  --sample_weighting.score_name={SCORE} --sample_weighting.signal_name={SIGNAL}")
    if dataset and annotate:
        write_copy(dataset, annotate, table)
        print(f"{annotate}: a copy of the data set, with the phases as subtasks.")


def _check_exports(
    dataset: Dataset | None, out: Path, repo_id: str | None, annotate: Path | None, rank: Rank
) -> None:
    """Refuse what cannot be written, before the long work."""
    if dataset is None:
        if repo_id or annotate:
            raise Ae2Error("--repo-id and --annotate need a LeRobot data set, not a folder.")
        return
    if repo_id:
        check_output(score_path(dataset), PROGRESS, [out])
    if annotate:
        if rank.count > 1:
            raise Ae2Error("--annotate is for one process; run it once torchrun has labelled.")
        check_copy(dataset, annotate)
        if out.resolve().is_relative_to(annotate.resolve()):
            raise Ae2Error(f"--out {out} lies inside --annotate {annotate}; put it elsewhere.")


def _report(found: Sequence[findings.Finding], names: Mapping[int, str], for_lerobot: bool) -> None:
    good = [str(finding.episode) for finding in found if finding.is_good]
    for finding in found:
        if not finding.is_good:
            print(f"episode {names[finding.episode]}: {finding}")
    print(f"{len(good)} of {len(found)} episodes succeeded with no fault.")
    if good and for_lerobot:
        print(
            f"To train on those, add to lerobot-train:\n  --dataset.episodes='[{','.join(good)}]'"
        )
