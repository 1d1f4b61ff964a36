import importlib

import dagster as dg
import pytest
import yaml

from tests.support import PROJECT


@pytest.mark.parametrize("file", ["workspace.yaml", "dagster_home/dagster.yaml"])
def test_the_installed_package_deploys_what_the_checkout_does(file):
    tracked = PROJECT / file
    assert tracked.read_text() == (PROJECT / "drift_core/deployment" / tracked.name).read_text()


def test_telemetry_is_off():
    assert yaml.safe_load((PROJECT / "dagster_home/dagster.yaml").read_text())["telemetry"] == {"enabled": False}


def test_both_locations_load():
    for entry in yaml.safe_load((PROJECT / "workspace.yaml").read_text())["load_from"]:
        defs = importlib.import_module(entry["python_module"]["module_name"]).defs
        dg.Definitions.validate_loadable(defs)
        assert {spec.group_name for spec in defs.resolve_all_asset_specs()} == {entry["python_module"]["location_name"]}
