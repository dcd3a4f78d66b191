import os

import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--spark", action="store_true", help="also run the fleet job on Apache Spark")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Keeps the user's caches and debuginfod servers out of the tests, and the reverse."""
    folder = tmp_path_factory.mktemp("caches")
    os.environ["TRACESYM_CACHE_DIR"] = ""
    os.environ["PERF_BUILDID_DIR"] = str(folder / "perf")
    os.environ["DEBUGINFOD_CACHE_PATH"] = str(folder / "debuginfod")
    os.environ["DEBUGINFOD_URLS"] = ""


@pytest.fixture(scope="session")
def mac_apps(tmp_path_factory):
    """One program for arm64 and for x86-64, and an older release of the first."""
    from support import apple  # only once its assertions are rewritten
    folder = tmp_path_factory.mktemp("apple")
    return {"arm64": apple.App(folder / "arm64"), "x86_64": apple.App(folder / "x86_64", "x86_64"),
            "old": apple.App(folder / "old", release=77)}


@pytest.fixture
def me():
    """This user, with a folder to record in."""
    from support import recorder
    yield from recorder.user_who_may_record(is_ordinary=False)


@pytest.fixture(params=["this user", "an ordinary user"])
def user(request):
    from support import recorder
    yield from recorder.user_who_may_record(is_ordinary=request.param != "this user")
