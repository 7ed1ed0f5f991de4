"""The studio's parts, joined behind the addresses that the page calls."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ae2_ros.cache import digest
from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Recording, TaskOptions
from ae2_ros.studio import requests
from ae2_ros.studio.frames import Frames
from ae2_ros.studio.guard import Guard
from ae2_ros.studio.history import Conflict
from ae2_ros.studio.lanes import lanes
from ae2_ros.studio.open_clip import Served
from ae2_ros.studio.requests import entry
from ae2_ros.studio.review import Review
from ae2_ros.studio.training import Training, train_arguments
from ae2_ros.studio.workspace import Workspace

STATIC = Path(__file__).parent / "static"


class Studio:
    """One task and one model folder. Leaving it as a context stops all that it started."""

    def __init__(self, task: Path, model: Path, options: TaskOptions, **training: object) -> None:
        self._workspace = Workspace(task, options)
        self._frames = Frames()
        self._frames.check(self._workspace.recordings.values())
        self._review = Review(model, self._workspace)
        self._training = Training(train_arguments(task, model, options, **training))
        gets: dict[str, Callable[[Any], Any]] = {
            "pulse": self._pulse,
            "task": lambda _: self._task(),
            "clip": self._clip,
            "frame": self._frame,
            "signals": lambda query: lanes(self._recording(query)[1]),
            "model": lambda _: self._review.describe(),
            "suggestion": lambda query: self._review.suggestion(entry(query, "clip", str)),
            "runs": lambda _: self._review.runs(),
            "match": lambda query: self._review.match(entry(query, "clip", str)),
        }
        posts: dict[str, Callable[[Any], Any]] = {
            "rescan": self._rescan,
            "labels": self._labels,
            "rename": self._rename,
            "outcome": self._outcome,
            "undo": lambda body: self._edited(self._workspace.undo(entry(body, "edit", str))),
            "train": lambda _: self._training.start(),
            "cancel": lambda _: self._training.cancel(),
            "fit": self._fit,
        }
        routes = [
            Route("/", lambda _: FileResponse(STATIC / "index.html")),
            Mount("/static", StaticFiles(directory=STATIC, follow_symlink=True)),
            *(Route(f"/api/{name}", _endpoint(answer)) for name, answer in gets.items()),
            *(Route(f"/api/{name}", _endpoint(do), methods=["POST"]) for name, do in posts.items()),
        ]
        self.app = Guard(Starlette(routes=routes))

    def __enter__(self) -> "Studio":
        return self

    def __exit__(self, *_: object) -> None:
        self._training.cancel()
        self._frames.close()
        self._review.close()

    def _revision(self, of_files: str) -> str:
        return digest(of_files, len(self._frames.problems))

    def _pulse(self, _: Any) -> dict[str, Any]:
        return {
            "task": self._revision(self._workspace.read()[0]),
            "model": self._review.files(),
            "training": self._training.status(),
        }

    def _task(self) -> dict[str, Any]:
        of_files, now = self._workspace.read()
        revision, clips = self._revision(of_files), {}
        for clip in now.clips:  # the paper's benchmark lists some in two splits
            edition, recording = self._workspace.recording(clip.recording.name)
            clips[recording.name] = {
                "name": recording.name,
                "view": clip.view,
                "split": clip.split,
                "edition": edition,
                "problem": self._frames.problems.get(edition),
                "marks": [start._asdict() for start in now.starts.get(recording.name, ())],
                "outcome": now.outcomes.get(recording.name),
            }
        return {
            "revision": revision,
            "name": self._workspace.root.resolve().name,
            "path": str(self._workspace.root),
            "model": str(self._review.folder),
            "clips": list(clips.values()),
            "phases": now.phases,
            "problem": now.problem,
        }

    def _rescan(self, _: Any) -> dict[str, Any]:
        self._workspace.rescan()
        self._frames.check(self._workspace.recordings.values())
        return self._task()

    def _recording(self, query: Any) -> tuple[str, Recording]:
        return self._workspace.recording(entry(query, "clip", str))

    def _clip(self, query: Any) -> dict[str, Any]:
        stamps, read = self._frames.stamps(*self._recording(query))
        return {"stamps": stamps and [round(stamp, 3) for stamp in stamps], "read": read}

    def _frame(self, query: Any) -> Response:
        name, at = entry(query, "clip", str), requests.seconds(query.get("at"))
        if name in self._workspace.recordings:
            served = self._frames.frame(*self._workspace.recording(name), at, "hurry" in query)
        else:
            served = Served(self._review.thumbnail(name, at))
        if not served:
            return Response(status_code=202)
        return Response(served.jpeg, 200 if served.is_exact else 202, media_type="image/jpeg")

    def _labels(self, body: Any) -> dict[str, Any]:
        changes = {entry(change, "clip", str): change for change in entry(body, "changes", list)}
        after, before = (
            {name: requests.starts(change, key) for name, change in changes.items()}
            for key in ("after", "before")
        )
        return self._edited(self._workspace.set_labels(after, {} if body.get("force") else before))

    def _rename(self, body: Any) -> dict[str, Any]:
        old, new = (requests.phase(body, key) for key in ("old", "new"))
        return self._edited(self._workspace.rename(old, new))

    def _outcome(self, body: Any) -> dict[str, Any]:
        name, (result, at) = entry(body, "clip", str), requests.outcome(body, "after")
        before = {} if body.get("force") else {name: requests.outcome(body, "before")[0]}
        return self._edited(self._workspace.set_outcome(name, result, at, before))

    def _fit(self, _: Any) -> None:
        self._review.fit()
        self._training.forget_warnings()

    def _edited(self, edit: str | None) -> dict[str, Any]:
        return {"edit": edit, "task": self._task()}


def _endpoint(answer: Callable[[Any], Any]) -> Callable[[Request], Awaitable[Response]]:
    """Give `answer` the query or the body, in a thread, and turn a refusal into its sentence."""

    async def endpoint(request: Request) -> Response:
        try:
            asked = await request.json() if request.method == "POST" else {**request.query_params}
        except ValueError:
            return PlainTextResponse("The request is not JSON.", 400)
        try:
            result = await run_in_threadpool(answer, asked)
        except (Ae2Error, OSError) as error:
            text = str(error).encode(errors="replace")
            return PlainTextResponse(text, 409 if isinstance(error, Conflict) else 400)
        if isinstance(result, Response):
            return result
        return Response(json.dumps(result), media_type="application/json")

    return endpoint
