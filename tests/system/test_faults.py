"""Whatever happens to a run, readers see whole files that agree, and a rerun ends with a clean run's bytes."""

import json
import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from tests.education.support import OUT, education, failure, flags, materialise, pin, run_release, towns
from tests.support import all_bytes

# Forked from a server that has imported everything, so that a run starts at once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.system.test_faults"])


@pytest.fixture
def releases():
    """The folder holds the old release, in which every year passes. In the new one 2023 is blocked."""
    old, new = (pin(towns({2021: 1, 2022: 1, 2023: spread}, size=200), f"r{spread}") for spread in (1, 2))
    run_release(new, "--output", "clean")
    run_release(old)
    return old, new


def assert_readable():
    for folder in OUT.glob("20*"):
        seen = []
        for name in ("drift_report.json", "review_queue.json", "review_queue.csv", "report.html", "drift_report.json"):
            try:
                seen.append((folder / name).read_text())
            except FileNotFoundError:
                seen.append(None)
        report, queue, table, page, report_again = seen
        assert page is None or page.endswith("</html>")
        assert table is None or table.endswith("\n")
        if report == report_again and (queue or table or "<li data-name" in (page or "")):
            assert json.loads(report)["status"] != "blocked"
            assert not queue or json.loads(queue)["lineage"] == json.loads(report)["lineage"]


def assert_rerun_is_clean(release):
    assert run_release(release).exit_code == 3
    assert all_bytes(OUT) == all_bytes("clean")


def run_in_child(release, arguments=(), die_at=None, largest_file=None):
    changes = count()

    def die(event, details):
        if event in ("os.rename", "os.remove") and Path(details[0]).exists() and next(changes) == die_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    result = run_release(release, *arguments)
    assert not largest_file or "Can't write to the output folder" in result.output
    os._exit(result.exit_code + 10)


def start(*arguments, **options):
    child = PROCESSES.Process(target=run_in_child, args=arguments, kwargs=options)
    child.start()
    return child


def status_of(child):
    child.join()
    return child.exitcode - 10 if child.exitcode > 0 else child.exitcode


def test_kill_9_before_every_third_change_to_the_folder(releases):
    shutil.copytree(OUT, "before")
    for die_at in count(0, 3):
        shutil.rmtree(OUT)
        shutil.copytree("before", OUT)
        if (status := status_of(start(releases[1], die_at=die_at))) == 3:
            break
        assert status == -signal.SIGKILL
        assert_readable()
        assert_rerun_is_clean(releases[1])
    assert die_at > 30


@pytest.mark.parametrize("largest_file", [100, 20_000])
def test_a_full_disk(releases, largest_file):
    assert status_of(start(releases[1], largest_file=largest_file)) == 1
    assert_readable()
    assert_rerun_is_clean(releases[1])


def test_a_read_only_folder(releases):
    before = all_bytes(OUT)
    subprocess.run(["chmod", "-R", "a-w", OUT], check=True)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_a_user, sys.executable, "-m", "education_finance_assets", "run-release", *flags(releases[1])]
    result = subprocess.run(command, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", OUT], check=True)
    assert (result.returncode, "Can't write to the output folder" in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr
    assert all_bytes(OUT) == before
    assert_rerun_is_clean(releases[1])


@pytest.mark.parametrize("years", [(2022, 2022), (2022, 2023)])
def test_two_runs_at_once(releases, years):
    children = [start(releases[1], ["--score-year", year]) for year in years]
    while any(child.is_alive() for child in children):
        assert_readable()
    assert [status_of(child) for child in children] == [0 if year == 2022 else 3 for year in years]
    assert all_bytes(OUT / "2022") == all_bytes("clean/2022")
    assert_rerun_is_clean(releases[1])


def test_two_releases_at_once_never_mix(releases):
    children = [start(release) for release in releases]
    while any(child.is_alive() for child in children):
        assert_readable()
    assert {status_of(child) for child in children} <= {0, 1, 3}
    assert_rerun_is_clean(releases[1])


@pytest.mark.parametrize(
    ("damaged", "reader", "is_refused"),
    [
        ("declarations", "features", True),
        ("features", "review_queue", False),
        ("baselines", "drift_report", False),
        ("drift_report", "review_queue", True),
    ],
)
def test_a_corrupted_intermediate_file(releases, damaged, reader, is_refused):
    run_release(releases[1])
    (file,) = OUT.glob(f"store/*/{damaged}/2022.*")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    if is_refused:
        assert f"{damaged} for 2022 is damaged" in failure(materialise(releases[1], 2022, [reader]))
    else:  # What follows from the inputs alone is derived again.
        assert materialise(releases[1], 2022, [reader]).success
    assert all_bytes(OUT / "2022") == all_bytes("clean/2022")
    assert run_release(releases[1]).exit_code == 3
    assert all_bytes(OUT) == all_bytes("clean") | {f"kept/{file.relative_to(OUT)}": content}


def test_query_during_a_run(releases):
    sql = "SELECT count(*) FROM review_queue JOIN drift_reports USING (year) WHERE status = 'blocked'"
    answers, child = [], start(releases[1])
    while child.is_alive():
        result = education("query", sql)
        assert result.exit_code == 0 or result.output.startswith("Error: ")
        with suppress(ValueError):
            answers.append(int(result.output.split()[-1]))
    assert (status_of(child), set(answers)) == (3, {0})
    assert all_bytes(OUT) == all_bytes("clean")
