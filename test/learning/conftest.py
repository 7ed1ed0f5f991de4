import pytest
import torch


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """No test writes to the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AE2_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def seeded():
    """Random weights and inputs are the same in every run."""
    torch.manual_seed(0)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AE2_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
