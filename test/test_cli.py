import subprocess
import sys

import pytest

from ae2_ros.cli import COMMANDS, main


def test_help_lists_every_command_and_imports_none():
    code = (
        "import sys; from ae2_ros.cli import main\n"
        "try: main(['--help'])\n"
        "finally: print(*sys.modules)"
    )
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(COMMANDS) <= set(words)
    assert not {"numpy", "ae2_ros.commands"} & set(words)


@pytest.mark.parametrize("words", [[], ["trak"], ["track", "--cvs", "a"]])
def test_a_wrong_command_line_ends_with_status_2(words):
    with pytest.raises(SystemExit, match="2"):
        main(words)


@pytest.mark.parametrize(("command", "target"), [("detect", "'.[train]'"), ("track", "'.'")])
def test_a_missing_package_names_its_extra(monkeypatch, capsys, command, target):
    monkeypatch.setitem(sys.modules, f"ae2_ros.commands.{command}", None)
    assert main([command]) == 1
    assert capsys.readouterr().err.endswith(f"pip install {target}\n")
