import unicodedata

import numpy as np
import pytest
from recording_files import write_task

from ae2_ros.errors import Ae2Error
from ae2_ros.recordings import Labels, TaskOptions, load_task

CLIPS = ("exo/zoé.mp4", "exo/b.mp4", "exo/c.mp4", "ego/b.mp4", "test/ego/t.mp4")
HEADER = "video,phase,start\n"
CLEAN = HEADER + "exo/zoé.mp4,saisir,0\nexo/zoé.mp4,déposer,2.4\nexo/zoé.mp4,end,67.5\n"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_task(tmp_path_factory.mktemp("task"), *CLIPS)


@pytest.fixture
def load(root, tmp_path):
    def with_labels(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        task = load_task(root, TaskOptions(labels=tmp_path / "labels.csv"))
        return task.phases, {c.recording.name: c.labels for c in task.clips if c.labels}

    return with_labels


def rows(*sequences):
    """A label file from each clip's phases, one a second."""
    return HEADER + "".join(
        f"{clip},{phase},{start}\n"
        for clip, sequence in zip(CLIPS, sequences, strict=False)
        for start, phase in enumerate(sequence.split())
    )


def each_line(change):
    return "\n".join(map(change, CLEAN.splitlines()))


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace("2.4", "2,4").replace("67.5", "1:07,5"),
    "quoted decimal comma": CLEAN.replace("2.4", '"2,4"'),
    "tabs": CLEAN.replace(",", "\t"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "title": 'Pouring; take 2,,\n"by phase, start\n\n' + CLEAN,
    "header case": CLEAN.replace(HEADER, "Video, PHASE ,Start\n"),
    "header with a unit": CLEAN.replace("start", "Start (s)"),
    "header twice": CLEAN + HEADER,
    "column order": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "more columns": each_line(lambda line: f",{line},notes"),
    "quotes": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "spaces": CLEAN.replace(",", "\N{NO-BREAK SPACE} , ").replace("end", "end\u200b"),
    "backslashes": CLEAN.replace("exo/", ".\\exo\\"),
    "full path": CLEAN.replace("exo/", "C:\\robot\\pour\\exo\\"),
    "bare name": CLEAN.replace("exo/", ""),
    "no extension": CLEAN.replace(".mp4", ""),
    "name case": CLEAN.replace("zoé.mp4", "ZOÉ.MP4").replace("end", "End"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "minutes": CLEAN.replace("67.5", "1:07.5").replace("2.4", "00:02.4"),
    "hours": CLEAN.replace("67.5", "0:01:07.5").replace(",0\n", ",0:00:00\n"),
    "full-width digits": CLEAN.replace("2.4", "\uff12\uff0e\uff14"),
    "units": CLEAN.replace("2.4", "2.4 s"),
    "sorted otherwise": HEADER + "\n".join(CLEAN.splitlines()[:0:-1]),
    "one phase spelled twice": CLEAN + "exo/zoé.mp4,DÉPOSER ,3\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_result(load, form):
    expected = {"exo/zoé.mp4": Labels((0, 1), (0, 2.4), 67.5)}
    assert load(SAVED_AS[form]) == (("saisir", "déposer"), expected)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.mp4,saisir,0", "could be any of ego/b.mp4, exo/b.mp4"),
        ("exo/x.mp4,saisir,0", "no clip 'exo/x.mp4'"),
        ("ego/c.mp4,saisir,0", "no clip 'ego/c.mp4'"),
        ("c.mp4,saisir,2,4", "more cells than the header"),
        ("c.mp4,,2", "'phase' cell is empty"),
        ("c.mp4,saisir", "'start' cell is empty"),
        ("c.mp4,end,3", "'end' comes before any phase"),
        ("zoé.mp4,saisir,70", "after the clip's 'end'"),
        ("zoé.mp4,saisir,2.4", "both start at 2.4 s"),
        ("t.mp4,sasir,0", "no demonstration has the phase 'sasir'"),
        *[(f"c.mp4,saisir,{t}", "not a time") for t in ("-1", "nan", "1:75", "1:7", "1.07.5")],
        ("c.mp4,saisir," + "9" * 400, "not a time"),
    ],
)
def test_an_unclear_row_is_named_by_its_line(load, row, cause):
    with pytest.raises(Ae2Error, match=rf"labels\.csv, line 5\b.*{cause}"):
        load(CLEAN + row)


def test_an_unclear_file_is_named(load):
    with pytest.raises(Ae2Error, match="save it as 'CSV UTF-8'"):
        load(CLEAN, "cp1252")
    with pytest.raises(Ae2Error, match="no header line with the columns video, phase, start"):
        load(CLEAN.removeprefix(HEADER))
    with pytest.raises(Ae2Error, match="line 2: a quote is never closed"):
        load('video,phase,start,notes\nc.mp4,reach,0,"slow\nc.mp4,pour,1,\n')


def test_limits(load):
    with pytest.raises(Ae2Error, match="more than 200000 lines"):
        load(CLEAN + "\n" * 200_000)
    with pytest.raises(Ae2Error, match="more than 1000 labels"):
        load(rows("a b " * 501))
    with pytest.raises(Ae2Error, match="more than 200 phase"):
        load(rows(" ".join(f"p{number}" for number in range(201))))
    with pytest.raises(Ae2Error, match="more than 200 steps"):
        load(rows("a b " * 101))


def test_control_codes_do_not_reach_a_phase_name(load):
    assert load(rows("\x1b[2Jreach"))[0] == ("[2Jreach",)


@pytest.mark.parametrize(
    ("sequences", "phases", "steps"),
    [
        (["pour stir pour"], "pour stir pour", [(0, 1, 2)]),
        (["pour stir pour", "Pour stir pour"], "pour stir pour", [(0, 1, 2)] * 2),
        (["a b a b c", "a b c"], "a b c", [(0, 1, 0, 1, 2), (0, 1, 2)]),
        (["a b a b c b", "a b c b"], "a b c b", [(0, 1, 0, 1, 2, 3), (0, 1, 2, 3)]),
        (["a b a b c", "a b c b c"], "a b c", [(0, 1, 0, 1, 2), (0, 1, 2, 1, 2)]),
        (["a c", "a b c"], "a b c", [(0, 2), (0, 1, 2)]),
        (["a b", "b c"], "a b c", [(0, 1), (1, 2)]),
        (["a b a", "a b a c"], "a b a c", [(0, 1, 2), (0, 1, 2, 3)]),
        (["a c", "b c", "a b"], "a b c", [(0, 2), (1, 2), (0, 1)]),
        (["a c d", "b c d", "a b d"], "a b c d", [(0, 2, 3), (1, 2, 3), (0, 1, 3)]),
    ],
)
def test_a_phase_is_a_new_step_only_if_it_always_comes_back(load, sequences, phases, steps):
    found, labels = load(rows(*sequences))
    assert found == tuple(phases.split())
    assert [labels[clip].steps for clip in CLIPS[: len(steps)]] == steps


def test_test_clips_do_not_shape_the_task(load):
    phases, labels = load(rows("a b a", "", "", "", "b a b"))
    assert phases == ("a", "b", "a") and labels["test/ego/t.mp4"].steps == (1, 2, 1)
    assert load(rows("", "", "", "", "b a"))[0] == ("b", "a")


@pytest.mark.parametrize(
    ("one", "other", "steps"),
    [("a b c d", "a c b d", (0, 2, 1, 3)), ("a b c d e f", "a d e b c f", (0, 3, 4, 1, 2, 5))],
)
def test_steps_may_come_in_either_order(load, one, other, steps):
    phases, labels = load(rows(one, other))
    assert phases == tuple(one.split())
    assert labels["exo/b.mp4"].steps == steps


@pytest.mark.parametrize("starts", [(0, 0.01, 0.02), (0, 3.58796e-05, 7e-05), (0, 0.1, 0.2)])
def test_times_in_the_wrong_unit_are_refused_by_their_line(starts):
    labels = Labels((0, 1, 2), starts, origins=("line 2", "line 3", "line 4"))
    with pytest.raises(Ae2Error, match=r"line \d: .* like 0:03"):
        labels.check_within([frame / 30 for frame in range(900)])


def test_a_misspelt_phase_is_not_quietly_a_new_one(load):
    with pytest.raises(Ae2Error, match=r"both 'pour' at .*line 3.* and 'poor' at .*line 6"):
        load(rows("reach pour leave", "reach poor leave"))


def test_frames_before_the_first_row_and_from_the_end_are_not_the_task():
    labels = Labels((0, 1), (0.034, 0.067), end=0.133)
    assert labels.step_at(np.arange(6) / 30).tolist() == [-1, 0, 1, 1, -1, -1]


def test_a_label_must_lie_within_its_clip(load):
    stamps = np.arange(86) / 10
    load(HEADER + "c.mp4,a,0\nc.mp4,end,0:09")[1]["exo/c.mp4"].check_within(stamps)
    for text, message in [
        ("c.mp4,a,0\nc.mp4,b,9", r"line 3 \(exo/c.mp4\): .* at 9 s, but the clip lasts 8.60 s"),
        ("c.mp4,a,0\nc.mp4,end,90", "line 3 .* at 90 s"),
        ("c.mp4,a,1.02\nc.mp4,end,1.07", "line 2 .* no frame"),
    ]:
        with pytest.raises(Ae2Error, match=message):
            load(HEADER + text)[1]["exo/c.mp4"].check_within(stamps)
