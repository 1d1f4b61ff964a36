import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=20, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

KAGGLE_IS_OPTIONAL = "Kaggle version 1 is not on this machine"


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail if a test lacks its data or its browser")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--forbid-skips") and KAGGLE_IS_OPTIONAL not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def no_user_settings(tmp_path_factory):
    """The developer's own settings, Dagster home and alert addresses never reach a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("DAGSTER_", "DRIFTGATE_")) and name != "DRIFTGATE_TEST_DATA":
                patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_data(pytestconfig):
    if not (folder := os.environ.get("DRIFTGATE_TEST_DATA")):
        pytest.skip("set DRIFTGATE_TEST_DATA to the folder that holds the real data")
    return pytestconfig.invocation_params.dir / Path(folder)


@pytest.fixture
def page():
    """A tab in headless Chromium, on which a script error fails the test."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the path")
    errors = []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1400, "height": 950})
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert not errors
