import cv2
import numpy as np
from recording_files import ramp, write_task, write_video

from ae2_ros.cli import main
from ae2_ros.drawing.canvas import phase_colour


def inspect(root, capsys):
    status = main(["inspect", str(root), "--out", str(root / "sheet.png")])
    return status, *capsys.readouterr()


def test_the_table_and_the_strip_show_the_labels(tmp_path, capsys):
    labels = "a.mp4,[red]reach,0\na.mp4,pour,0.2\na.mp4,end,0.8"
    write_task(tmp_path, "exo/a.mp4", labels=labels)
    write_video(tmp_path / "ego/b\x1b.mp4", ramp(5, size=(48, 32)), rate=25)
    status, out, _ = inspect(tmp_path, capsys)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert "ego/b.mp4 train ego 0.2 5 25.0 32 x 48 -" in lines
    assert "exo/a.mp4 train exo 1.0 10 10.0 48 x 32 [red]reach 0, pour 0.2, end 0.8" in lines
    sheet = cv2.imread(str(tmp_path / "sheet.png"))[..., ::-1]
    widths = [(sheet == phase_colour(step)).all(-1).sum(1).max() for step in (0, 1)]
    np.testing.assert_allclose(np.divide(widths, sheet.shape[1]), [0.2, 0.6], atol=0.02)


def test_every_fault_is_named_and_the_rest_is_still_drawn(tmp_path, capsys):
    write_task(tmp_path, "ego/a.mp4", "ego/b.mp4", labels="a.mp4,reach,0\na.mp4,pour,24")
    (tmp_path / "ego/b.mp4").write_bytes(b"")
    status, _, err = inspect(tmp_path, capsys)
    assert status == 1 and (tmp_path / "sheet.png").exists()
    assert "line 3 (ego/a.mp4): the label is at 24 s" in err and "b.mp4 cannot be read" in err


def test_many_clips_go_on_several_sheets(tmp_path, capsys):
    inspect(write_task(tmp_path, *(f"ego/{index}.mp4" for index in range(41))), capsys)
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["sheet-2.png", "sheet.png"]
