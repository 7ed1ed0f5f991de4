"""The studio's real server in a thread, and ways to ask it and its page things."""

import json
import socket
import threading
import time
from http.client import HTTPConnection
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest

from ae2_ros.recordings import TaskOptions

uvicorn = pytest.importorskip("uvicorn", reason="pip install '.[studio]'")


class Served:
    def __init__(self, task, model=None, options=None, **training):
        from ae2_ros.studio.server import Studio

        self.task, self.model = task, model or task / "model"
        self._studio = Studio(task, self.model, options or TaskOptions(), **training)
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        config = uvicorn.Config(self._studio.app, lifespan="off", ws="none", log_config=None)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()

    def stop(self):
        with self._studio:
            self._server.should_exit = True
            self._thread.join()

    def ask(self, path, body=None, headers=None):
        """(status, content); with a `body`, as a POST."""
        connection = HTTPConnection("127.0.0.1", self.port)
        try:
            sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
            headers = {"Content-Type": "application/json"} | (headers or {})
            connection.request("GET" if body is None else "POST", path, sent, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def get(self, name, **query):
        return self._json(f"/api/{name}?{urlencode(query)}", None)

    def post(self, name, **body):
        return self._json(f"/api/{name}", body)

    def _json(self, path, body):
        status, content = self.ask(path, body)
        assert status == 200, content
        return json.loads(content)

    def clip(self, name):
        return next(clip for clip in self.get("task")["clips"] if clip["name"] == name)

    def label(self, name, *rows):
        after = [{"phase": phase, "start": start} for phase, start in rows]
        change = {"clip": name, "before": self.clip(name)["marks"], "after": after}
        return self.post("labels", changes=[change])

    def frame(self, name, at):
        def jpeg():
            status, content = self.ask(f"/api/frame?{urlencode({'clip': name, 'at': at})}")
            assert status in (200, 202), content
            return content

        return cv2.imdecode(np.frombuffer(until(jpeg), np.uint8), cv2.IMREAD_COLOR)


def until(answer, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := answer()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    page.locator("#saved", has_text="Saved").wait_for()


def showing(page, at, within="main"):
    """Wait until a picture shows the frame at `at` seconds."""
    page.locator(f"{within} .picture[data-at='{at:g}']").first.wait_for()


def box_of(locator):
    """An element has no box if the page has just drawn it anew."""
    return until(locator.bounding_box)


def drag(page, handle, pixels):
    box = box_of(handle)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y, steps=2)
    page.mouse.up()


def rows(path):
    return path.read_text(encoding="utf-8").splitlines()[1:]
