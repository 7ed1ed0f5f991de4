"""The Label screen, in Chromium."""

import pytest
from recording_files import ramp, write_dataset, write_task, write_video
from studio_rig import drag, press, rows, saved, showing

from ae2_ros.recordings import load_task

expect = pytest.importorskip("playwright.sync_api", reason="pip install playwright").expect

A, B, RUN = "exo/a.mp4", "exo/b.mp4", "ego/run.mp4"
BRIGHTNESS = "canvas => canvas.getContext('2d').getImageData(5, 5, 1, 1).data[1]"
IS_IN_VIEW = """(within, text) => {
  const node = document.createNodeIterator(within, NodeFilter.SHOW_TEXT, (n) =>
    n.data.includes(text) ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP).nextNode();
  const range = new Range();
  range.setStart(node, node.data.indexOf(text));
  range.setEnd(node, range.startOffset + text.length);
  return range.getBoundingClientRect().right <= within.getBoundingClientRect().right;
}"""


def name_phase(page, name):
    page.keyboard.press("n")
    page.get_by_role("combobox").fill(name)
    page.keyboard.press("Enter")


def test_two_clips_are_labelled_by_keyboard_with_each_name_typed_once(tmp_path, serve, visit):
    page = visit(serve(write_task(tmp_path, A, B, RUN)))
    showing(page, 0)
    name_phase(page, "reach")
    press(page, *["ArrowRight"] * 4, "ArrowLeft")
    showing(page, 0.3)
    assert page.locator("canvas").evaluate(BRIGHTNESS) == pytest.approx(20 + 8 * 3, abs=3)
    name_phase(page, "carry")
    press(page, "End", "e")
    saved(page)
    press(page, "PageDown")
    showing(page, 0)
    press(page, "ArrowRight", "n", *["ArrowRight"] * 4, "n", ".", ".", ",")
    saved(page)
    assert rows(tmp_path / "labels.csv") == [
        *(f"{A},reach,0", f"{A},carry,0.3", f"{A},end,0.9", f"{B},reach,0.1", f"{B},carry,0.6")
    ]
    press(page, "Home", "Space")
    showing(page, 0.9)
    assert load_task(tmp_path).phases == ("reach", "carry")


def test_boundaries_are_dragged_renamed_deleted_and_undone(tmp_path, serve, visit):
    labels = f"{A},reach,0\n{A},grasp,0.3\n{A},carry,0.6\n{B},reach,0\n{B},grasp,0.5"
    path = write_task(tmp_path, A, B, RUN, labels=labels) / "labels.csv"
    page = visit(serve(tmp_path))
    showing(page, 0)
    frame_width = page.locator(".track").bounding_box()["width"] / 10
    drag(page, page.locator(".handle").nth(1), 6 * frame_width)
    saved(page)
    assert rows(path)[1] == f"{A},grasp,0.5"  # it stops a frame short of the next

    press(page, "r")
    page.get_by_label("Name", exact=True).fill(name := "<img src=x onerror=alert(1)>")
    press(page, "Enter")
    expect(page.locator(".segment").nth(1)).to_have_text(name)
    assert load_task(tmp_path).phases == ("reach", name, "carry")
    assert page.locator("main img").count() == 0

    press(page, "Delete")
    saved(page)
    assert rows(path)[:2] == [f"{A},reach,0", f"{A},carry,0.6"]
    press(page, *["Control+z"] * 3)
    saved(page)
    assert rows(path) == labels.splitlines()
    press(page, "Control+Shift+z")
    saved(page)
    assert rows(path)[1] == f"{A},grasp,0.5"


def test_a_change_from_elsewhere_is_shown_and_a_clash_asks(tmp_path, serve, visit):
    served = serve(write_task(tmp_path, A, RUN, labels=f"{A},reach,0"))
    page, path = visit(served), tmp_path / "labels.csv"
    showing(page, 0)
    for start, choice, kept in (
        (0.4, "Keep what is on disk", [f"{A},theirs,0.4"]),
        (0.5, "Replace it with my change", [f"{A},mine,0.2", f"{A},theirs,0.4"]),
    ):
        press(page, "Home", "ArrowRight", "ArrowRight", "p")
        served.label(A, ("reach", 0), ("theirs", start))
        page.get_by_role("combobox").fill("mine")
        press(page, "Enter")
        page.get_by_role("button", name=choice).click()
        saved(page)
        assert rows(path)[1:] == kept
        expect(page.locator(".segment")).to_have_count(1 + len(kept))


def test_a_boundary_snaps_to_the_gripper(tmp_path, serve, visit):
    features = {
        "observation.images.wrist": {"dtype": "video"},
        "observation.state": {"dtype": "float32", "shape": [1], "names": ["gripper"]},
    }
    columns = {"observation.state": [[float(row >= 250)] for row in range(400)]}
    write_dataset(tmp_path, {"wrist": [ramp(1) * 400]}, columns=columns, features=features)
    (path := tmp_path / "labels.csv").write_text("video,phase,start\n0,reach,0\n0,carry,10\n")
    page = visit(serve(tmp_path))
    expect(page.locator(".lane")).to_have_text("state gripper")
    second = page.locator(".track").bounding_box()["width"] / 40
    drag(page, page.locator(".handle").nth(1), 14.8 * second)
    saved(page)
    assert rows(path)[1] == "0,carry,25"
    press(page, "s")
    drag(page, page.locator(".handle").nth(1), -0.2 * second)
    saved(page)
    assert rows(path)[1] == "0,carry,24.8"


def test_an_empty_task_says_what_to_put_where_and_a_bad_clip_says_why(tmp_path, serve, visit):
    served = serve(tmp_path)
    page = visit(served)
    expect(page.locator("main")).to_contain_text("ego/   10 to 20 runs")
    write_video(tmp_path / RUN)
    (tmp_path / "exo").mkdir()
    (tmp_path / A).write_bytes(b"")
    page.get_by_role("button", name="Look again").click()
    expect(page.locator(".picture")).to_contain_text("the file is empty")
    expect(page.locator(".clips")).to_contain_text("unreadable")
    press(page, "x", "PageDown")
    showing(page, 0)
    saved(page)
    assert [clip.recording.name for clip in load_task(tmp_path).clips] == [RUN]

    served.stop()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    name_phase(page, "reach")
    expect(page.locator("#toast")).to_contain_text("does not answer")
    expect(page.locator(".segment")).to_have_count(0)


def test_a_long_name_is_cut_before_its_number(tmp_path, serve, visit):
    write_video(tmp_path / "ego/the_wrist_camera_of_station_twelve_on_line_three_run_017.mp4")
    page = visit(serve(tmp_path))
    showing(page, 0)
    assert page.locator(".clips").evaluate(IS_IN_VIEW, "017.mp4")
    assert not page.locator(".clips").evaluate(IS_IN_VIEW, "three")
