"""No password is printed, however wrongly its address is written. Every host here is a closed port on loopback."""

import pytest

from drift_core.database import database_url
from drift_core.errors import DriftgateError
from drift_core.orchestration.executor import WorkerSettings
from education_finance_assets.reviews.store import ReviewStore
from tests.monitor.logs import ROWS, monitor, save

ADDRESSES = [
    "postgres://u:my S3cret@127.0.0.1:1/db",
    "postgresql://u:S3cret/db",
    "postgresql://u:my@S3cret@127.0.0.1:1/db",
    "postgresql://u:my@S3cret/x@127.0.0.1:1/db",
    "postgresql://u:my@S3cret?x@127.0.0.1:1/db",
    "postgresql://127.0.0.1:1/db?password=my@S3cret",
    "postgresql:/u:my S3cret@127.0.0.1:1/db",
    "postgresql:u:S3cret/db",
    "host=127.0.0.1 password=S3cret",
    "unknown://u:my S3cret@127.0.0.1:1/db",
    "s3://key:S3cret/x y@bucket/log",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_no_password_is_shown(address):
    log = save(ROWS[:10], "log.csv")
    for result in (monitor(address, table="log"), monitor(log, labels=address, labels_table="labels")):
        assert (result.exit_code in (1, 2), "S3cret" in result.output) == (True, False)
    with pytest.raises(DriftgateError) as caught:
        ReviewStore(address).history()
    assert "S3cret" not in str(caught.value)


def test_nor_the_rest_of_one_that_the_shell_split_nor_a_brokers_nor_an_outputs():
    for result in (monitor(*ADDRESSES[0].split()), monitor("log", output=ADDRESSES[-1])):
        assert (result.exit_code, "S3cret" in result.output) == (2, False)
    with pytest.raises(DriftgateError, match="can't be parsed"):
        _ = WorkerSettings(broker_url="redis://:S3cret/x@127.0.0.1:1/0").celery_options


def test_an_address_that_is_well_written_keeps_its_password():
    url = database_url("postgres://team@server:my S3cret%40/x@127.0.0.1:1/db", "It")
    assert (url.drivername, url.username, url.password) == ("postgresql", "team@server", "my S3cret@/x")
