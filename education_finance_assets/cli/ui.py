"""`ui`: Dagster's webserver and daemon, on loopback."""

import os
import shutil
import signal
import socket
import sys
import sysconfig
from importlib import import_module, resources
from pathlib import Path
from typing import Annotated

import typer

from drift_core.display.terminal import errors_as_messages, say
from drift_core.errors import DriftgateError
from drift_core.settings import SAMPLE_VARIABLE, UI_PORT, UI_URL_VARIABLE, dagster_home
from education_finance_assets.cli import flags
from education_finance_assets.settings import EducationSettings


def ui(
    sample: flags.Sample = False,
    or_sample: Annotated[
        bool, typer.Option("--or-sample", help="As --sample, if the settings name no release.")
    ] = False,
    port: Annotated[int, typer.Option(help="The port on 127.0.0.1.")] = UI_PORT,
) -> None:
    """Serve the Dagster UI and daemon on what the settings file names. History is kept in DAGSTER_HOME."""
    with errors_as_messages():
        sample = sample or (or_sample and not EducationSettings.file_names_a_source())
    home, url = dagster_home(sample), f"http://127.0.0.1:{port}"
    os.environ.update({"DAGSTER_HOME": str(home), UI_URL_VARIABLE: url})
    if sample:
        os.environ[SAMPLE_VARIABLE] = "1"
    with errors_as_messages():
        _require_free(port)
        settings = EducationSettings.load_served()
        # A bad release or setting is named here, and not deep in Dagster's log.
        import_module("education_finance_assets.definitions")
    home.mkdir(parents=True, exist_ok=True)
    if not (home / "dagster.yaml").exists():
        shutil.copyfile(str(resources.files("drift_core.orchestration") / "dagster.yaml"), home / "dagster.yaml")
    say(f"Serving {settings.source_title} at {url}. Ctrl-C stops it.", style="bold")
    say(f"Results: {settings.output_location}\nHistory: {home}")
    # Dagster starts its own programs by name, so they must be on the path.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    serve = [
        "dev",
        "--workspace",
        str(Path(__file__).with_name("workspace.yaml")),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    # A shell starts a background job with SIGINT ignored, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(
        sys.executable,
        [sys.executable, "-W", "ignore:Function `dev_command`", "-m", "dagster", *serve, "--log-level", "warning"],
    )


def _require_free(port: int) -> None:
    """Dagster would start a second daemon before it found out, and that one would send every alert again."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise DriftgateError(f"Can't listen on port {port}: {error}. Stop the other UI, or give --port.") from None
