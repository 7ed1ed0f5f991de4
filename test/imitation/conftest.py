import pytest


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AE2_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
