"""Every published figure of docs/lab-method.md, and the page that shows them."""

import hashlib
import io
import tarfile

import pytest
from sklearn.datasets import _california_housing

from california_drift_lab import sources
from california_drift_lab.cli import app
from california_drift_lab.method.housing import content_hash
from tests.support import invoke, loopback_server, read_json

pytestmark = pytest.mark.xdist_group("real_lab")

PUBLISHED_MONITORS = ("psi", "ks", "prediction_psi", "labels_50", "labels_20", "labels_50_loose")
PUBLISHED = {
    "same": (31_277, 2, 2, 0, 4, 0, 23, 31, 10),
    "busy": (28_577, 0, 0, 100, 100, 0, 13, 10, 2),
    "south": (32_543, 13, 0, 100, 100, 0, 29, 36, 21),
    "unseen": (111_488, 100, 100, 100, 100, 100, 100, 100, 100),
    "pricier": (51_357, 100, 100, 0, 4, 0, 99, 93, 97),
}


@pytest.fixture(scope="module")
def statlib(real_data):
    return real_data / "california/cal_housing.data"


@pytest.fixture(scope="module")
def results(statlib, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    assert invoke(app, "run", "--data", statlib, "--output", folder).exit_code == 0
    return folder


def test_the_table(results):
    found = {
        name: (round(s["mean_error"]), s["hurt"], s["hurt_by_share"], *(s["rang"][m] for m in PUBLISHED_MONITORS))
        for name, s in read_json(results / "summary.json")["scenarios"].items()
    }
    assert found == PUBLISHED


def test_the_other_figures(results):
    summary = read_json(results / "summary.json")
    same, busy, pricier = (summary["scenarios"][name] for name in ("same", "busy", "pricier"))
    assert {model: round(usd) for model, usd in summary["usual_error"].items()} == {"state": 31_277, "north": 28_553}
    most, *_, least = ((column, round(usd)) for column, usd in summary["importance"].items())
    assert (most, least) == (("Latitude", 53_302), ("Population", 493))
    assert busy["columns_named"]["psi"]["HouseAge"] == 39
    assert round(same["first_batch_psi"]["Population"], 3) == 0.023
    assert round(busy["first_batch_psi"]["Population"], 1) == 5.2
    assert [round(each["mean_error_share"], 3) for each in (same, pricier)] == [0.122, 0.170]
    assert [round(summary["label_noise"][count], 2) for count in ("50", "20")] == [0.15, 0.25]


def test_the_added_monitors_keep_their_promises(results):
    """Bounds from their stated rates, at 99.9% for 100 batches. `make bench` measures ten times as many."""
    summary = read_json(results / "summary.json")
    same, busy, south, unseen, pricier = summary["scenarios"].values()
    assert max(each["harm_check"]["false_alarms"] for each in (same, busy, south)) <= 5
    assert max(each["harm_check"]["misses"] for each in (unseen, pricier)) <= 5
    assert same["harm_check"]["mean_labels"] < 65
    assert 1 <= same["rang"]["psi_calibrated"] <= 13
    assert (busy["rang"]["psi_weighted"], unseen["rang"]["psi_weighted"]) == (0, 100)
    assert same["rang_interval"]["labels_50"] == [15.8, 32.2]  # Wilson's formula for 23 of 100.
    assert [each["rang"]["column_rules"] for each in (same, busy, south, unseen, pricier)] == [0, 100, 100, 100, 0]
    assert next(iter(summary["monitors"])) == "harm_check"
    assert summary["monitors"]["labels_50"]["ranks"]["mean_labels"] >= 7


def test_the_pages_controls_recount_as_the_monitors_do(results, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((results / "report.html").as_uri())
    monitors = read_json(results / "summary.json")["monitors"]
    for monitor, labels, line in [("labels_50", 50, 1.1), ("labels_20", 20, 1.1), ("labels_50_loose", 50, 1.2)]:
        page.fill("#labels", str(labels))
        page.fill("#line", str(line))
        assert int(page.inner_text("#false-alarms")) == monitors[monitor]["false_alarms"]
        assert int(page.inner_text("#caught")) == monitors[monitor]["caught"]
    assert page.text_content("#rang-same") == "rang on 10 of 100"
    assert (page.inner_text("#psi-false_alarms"), page.inner_text("#psi-misses")) == ("187", "102")
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_scikit_learns_download_gives_the_same_table(statlib, tmp_path, monkeypatch):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as bundle:
        bundle.add(statlib, "CaliforniaHousing/cal_housing.data")
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    with loopback_server(lambda request: request.reply(200, archive.getvalue())) as url:
        checksum = hashlib.sha256(archive.getvalue()).hexdigest()
        local = _california_housing.ARCHIVE._replace(url=url, checksum=checksum)
        monkeypatch.setattr(_california_housing, "ARCHIVE", local)
        assert content_hash(sources.download()) == sources.CALIFORNIA_SHA256


def test_the_file_as_windows_saves_it(statlib, tmp_path):
    (tmp_path / "saved.csv").write_bytes(
        b"\xef\xbb\xbf" + b"\r\n".join([*statlib.read_bytes().splitlines(), b",,,,,,,,"])
    )
    assert content_hash(sources.read_statlib(tmp_path / "saved.csv")) == sources.CALIFORNIA_SHA256
