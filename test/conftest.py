from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """Real recordings that are kept beside the repository, not in it."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings in ../shared/data are not here")
    return folder


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    """A model folder for the task in toy_task.py. Copy it before changing it."""
    from toy_task import build_toy_model

    from ae2_ros.task import write_model

    folder = tmp_path_factory.mktemp("models") / "toy"
    write_model(build_toy_model(), folder)
    return folder
