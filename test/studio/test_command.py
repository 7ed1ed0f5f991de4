"""`ae2 studio` as a process, and whom its server answers."""

import re
import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from recording_files import write_task, write_video

from ae2_ros.cli import main

WITHOUT_TORCH = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent())
from ae2_ros.cli import main
sys.exit(main())
"""


def test_it_prints_its_address_listens_only_there_and_needs_no_torch(tmp_path):
    task = write_task(tmp_path, "ego/a.mp4")
    command = [sys.executable, "-c", WITHOUT_TORCH, "studio", task, "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as studio:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", studio.stdout.readline())[0]
            with build_opener(ProxyHandler({})).open(address) as page:
                assert b"ae2 studio" in page.read()
                assert "default-src 'self'" in page.headers["Content-Security-Policy"]
            sockets = psutil.Process(studio.pid).net_connections()
            assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
        finally:
            studio.send_signal(signal.SIGTERM)
        assert "Traceback" not in studio.communicate(timeout=60)[1]


def test_bad_arguments_get_one_line(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for words, told in (
            ([tmp_path / "none"], "does not exist"),
            ([tmp_path, "--port", taken.getsockname()[1]], "choose another --port"),
            ([tmp_path, "--port", 70000], "up to 65535"),
            ([tmp_path, "--model", "sample"], "not changed in place"),
        ):
            assert main(["studio", *map(str, words), "--no-browser"]) == 1
            assert told in capsys.readouterr().err


def test_it_answers_only_its_own_page(tmp_path, serve):
    served = serve(write_task(tmp_path, "ego/a.mp4"))
    body = {"clip": "ego/a.mp4", "before": None, "after": {"result": "failed"}}
    for headers in (
        {"Host": "studio.example"},
        {"Host": "localhost.example:80"},
        {"Origin": "http://studio.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert served.ask("/api/task", headers=headers)[0] == 403, headers
        assert served.ask("/api/outcome", body, headers)[0] == 403, headers
    assert served.ask("/api/outcome", body, {"Content-Type": "text/plain"})[0] == 403
    assert served.ask("/api/train")[0] == 405
    assert not (tmp_path / "outcomes.csv").exists()
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert served.ask("/api/outcome", body, tunnel)[0] == 200


@pytest.mark.parametrize("address", ["/api/frame?at=0&clip=", "/api/clip?clip=", "/static/"])
def test_it_serves_no_file_but_the_tasks_clips(tmp_path, serve, address):
    outside = write_video(tmp_path / "outside.mp4")
    served = serve(write_task(tmp_path / "task", "ego/a.mp4"))
    for name in (outside, "../outside.mp4", "ego/../../outside.mp4", "../server.py"):
        assert served.ask(f"{address}{name}")[0] in (400, 404)
