"""Run `ae2 train` as a process of its own, and follow what it says."""

import re
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import TaskOptions

# `ae2`, but with progress twice a second, and as tidy on SIGTERM as it is on Ctrl-C.
_AE2 = """
import signal, sys
from ae2_ros import cli, progress_bar
progress_bar.LOG_SECONDS = 0.5
signal.signal(signal.SIGTERM, signal.default_int_handler)
sys.exit(cli.main())
"""
_PROGRESS = re.compile(r"(.+?): (\d+)/(\d+), (\d+):(\d\d):(\d\d) left\b.*")
_KEPT_LINES = 400
_GRACE_SECONDS = 5.0


@dataclass
class Status:
    """How the latest training is going, or how it went."""

    state: Literal["idle", "running", "finished", "failed", "cancelled"] = "idle"
    stage: str = "Starting"
    done: int = 0
    total: int = 0  # 0 while a stage has no count
    left: int = 0  # seconds of this stage
    seconds: float = 0.0  # in all, once it has ended
    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None

    def hear(self, line: str) -> None:
        """Take in one line of the process's output."""
        if counted := _PROGRESS.fullmatch(line):
            done, total, hours, minutes, seconds = map(int, counted.groups()[1:])
            self.stage, self.done, self.total = counted[1], done, total
            self.left = 3600 * hours + 60 * minutes + seconds
        elif line:
            self.stage, self.total = "Working", 0
            self.lines = [*self.lines[1 - _KEPT_LINES :], line]
            if line.startswith("WARNING"):
                self.warnings.append(line.removeprefix("WARNING").lstrip(": "))


class Training:
    """One training at a time. It belongs to the server, so it outlives any page."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._command = [sys.executable, "-u", "-c", _AE2, "train", *arguments]
        self._status = Status()
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._follower: threading.Thread | None = None
        self._cancelled = False

    def status(self) -> dict[str, Any]:
        """For the page."""
        return asdict(self._status)

    def start(self) -> dict[str, Any]:
        """Begin, and return at once."""
        with self._lock:
            if self._status.state == "running":
                raise Ae2Error("Training is under way already.")
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            self._status, self._cancelled = Status("running"), False
            self._follower = threading.Thread(target=self._follow, args=[self._process])
            self._follower.start()
        return self.status()

    def cancel(self) -> dict[str, Any]:
        """Stop, if training is under way, and return when it has stopped."""
        with self._lock:
            if self._process and self._follower and self._status.state == "running":
                self._cancelled = True
                self._process.terminate()
                self._follower.join(_GRACE_SECONDS)
                self._process.kill()
                self._follower.join(_GRACE_SECONDS)
        return self.status()

    def forget_warnings(self) -> None:
        """For when they are of a model that has been fitted again since."""
        if self._status.state != "running":
            self._status.warnings = []

    def _follow(self, process: "subprocess.Popen[str]") -> None:
        status, started = self._status, time.monotonic()
        with process:
            for line in process.stdout or ():
                status.hear(line.rstrip())
        status.seconds = time.monotonic() - started
        if process.returncode == 0:
            status.state = "finished"
        elif self._cancelled:
            status.state = "cancelled"
        else:
            status.error, status.state = _cause(status.lines, process.returncode), "failed"


def _cause(lines: Sequence[str], code: int) -> str:
    if code < 0:
        return f"Training was ended by signal {-code}, as happens when memory runs out."
    _, found, message = "\n".join(lines).rpartition("ae2 train: ")
    return message if found else "".join(lines[-1:]) or f"Training ended with status {code}."


def train_arguments(task: Path, model: Path, options: TaskOptions, **more: object) -> list[str]:
    """The words after `ae2 train` that mean the same task as `options` do."""
    given = {option.name: getattr(options, option.name) for option in fields(options)}
    words = [str(task.absolute())]
    for name, value in (given | more | {"out": model.absolute()}).items():
        if value:
            values = value if isinstance(value, tuple) else [value]
            words += [f"--{name.replace('_', '-')}", *map(str, values)]
    return words
