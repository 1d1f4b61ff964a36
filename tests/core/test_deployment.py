import importlib
import re

import dagster as dg
import yaml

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


def test_both_locations_load():
    for entry in yaml.safe_load((PROJECT / "workspace.yaml").read_text())["load_from"]:
        defs = importlib.import_module(entry["python_module"]["module_name"]).defs
        dg.Definitions.validate_loadable(defs)
        assert {spec.group_name for spec in defs.resolve_all_asset_specs()} == {entry["python_module"]["location_name"]}
