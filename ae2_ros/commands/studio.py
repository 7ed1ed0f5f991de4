"""`ae2 studio`: label, train, check and correct in a browser."""

import signal
import socket
import threading
import webbrowser
from pathlib import Path

import tyro

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import TaskOptions
from ae2_ros.sample import SAMPLE

_HOST = "127.0.0.1"


def main(
    task: Path,
    /,
    model: Path | None = None,
    port: int = 0,
    browser: bool = True,
    preset: str | None = None,
    set: tuple[str, ...] = (),
    options: tyro.conf.OmitArgPrefixes[TaskOptions] = TaskOptions(),  # noqa: B008
) -> None:
    """Open a local page to label a task, train on it, and check and correct the model.

    Every change is saved at once to the task's labels.csv and outcomes.csv. Ctrl-C stops it.

    Args:
        task: A task folder or a LeRobot data set.
        model: The model folder to check and to train into. TASK/model unless given.
        port: The port on 127.0.0.1. With 0, any that is free.
        browser: Open the page in your browser.
        preset: For the Train button, as in ae2 train.
        set: For the Train button, as in ae2 train.
    """
    if model == Path(SAMPLE):
        raise Ae2Error("The sample model is not changed in place; copy models/sample, and name it.")
    if not 0 <= port < 2**16:
        raise Ae2Error(f"--port takes a number up to {2**16 - 1}, not {port}.")

    import uvicorn  # an extra, which --help does not need

    from ae2_ros.studio.server import Studio

    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise Ae2Error(f"Port {port} is taken or not allowed; choose another --port.") from error
    # asyncio does this only for sockets that it makes; without it, an answer can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, Studio(task, model or task / "model", options, preset=preset, set=set) as studio:
        address = f"http://{_HOST}:{listener.getsockname()[1]}/"
        for ending in (signal.SIGTERM, signal.SIGHUP):  # so that training ends with the studio
            if signal.getsignal(ending) == signal.SIG_DFL:
                signal.signal(ending, signal.default_int_handler)
        print(f"The studio is at {address}", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(studio.app, lifespan="off", ws="none", log_level="warning")
        uvicorn.Server(config).run([listener])
