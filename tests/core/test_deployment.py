import importlib
import re

import dagster as dg
import yaml

from drift_core.orchestration.executor import WorkerSettings
from tests.support import PROJECT

DEFAULTS = yaml.safe_load((PROJECT / "drift_core/orchestration/dagster.yaml").read_text())


def test_telemetry_is_off():
    assert DEFAULTS["telemetry"] == {"enabled": False}


def test_the_shared_example_only_adds_to_the_defaults():
    assert yaml.safe_load((PROJECT / "examples/shared/dagster.yaml").read_text()).items() >= DEFAULTS.items()


def test_the_core_names_none_of_its_users():
    sources = [file for file in (PROJECT / "drift_core").rglob("*.*") if file.suffix != ".pyc"]
    named = re.compile(r"education|california|model_monitor|\blab\b", re.IGNORECASE)
    assert [file.name for file in sources if named.search(file.read_text())] == []


def test_every_location_loads():
    for entry in yaml.safe_load((PROJECT / "workspace.yaml").read_text())["load_from"]:
        defs = importlib.import_module(entry["python_module"]["module_name"]).defs
        dg.Definitions.validate_loadable(defs)
        assert {spec.group_name for spec in defs.resolve_all_asset_specs()} <= {entry["python_module"]["location_name"]}


def test_every_visibility_timeout_of_celery_is_the_same():
    options = WorkerSettings(broker_url="redis://127.0.0.1", redeliver_after_seconds=7).celery_options["config_source"]
    places = (options, options["broker_transport_options"], options["result_backend_transport_options"])
    assert [place["visibility_timeout"] for place in places] == [7, 7, 7]
