"""`ui`: Dagster's webserver and daemon, and the desk, all on loopback."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterable
from importlib import import_module, resources
from logging.handlers import RotatingFileHandler
from pathlib import Path

import typer
import uvicorn
from rich.text import Text

from drift_core.alerts.settings import PORT_VARIABLE, AlertSettings, loopback_url
from drift_core.display.terminal import ExitStatus, say
from drift_core.errors import DriftgateError
from drift_core.settings import SAMPLE_VARIABLE, dagster_home
from education_finance_assets.desk.app import build_desk
from education_finance_assets.settings import EducationSettings

_LOG_NAME = "dagster.log"


def ui(sample: bool, or_sample: bool, port: int) -> None:
    sample = sample or (or_sample and not EducationSettings.file_names_a_source())
    home = dagster_home(sample)
    os.environ.update({"DAGSTER_HOME": str(home), PORT_VARIABLE: str(port)})
    if sample:
        os.environ[SAMPLE_VARIABLE] = "1"
    # Dagster would start a second daemon before it found its port taken, and that one would repeat every alert.
    _listen(port).close()
    desk_socket = _listen(port + 1)
    settings, links = EducationSettings.load_served(), AlertSettings.load()
    # A bad release or setting is named here, and not deep in Dagster's log.
    import_module("education_finance_assets.definitions")

    home.mkdir(parents=True, exist_ok=True)
    if not (home / "dagster.yaml").exists():
        shutil.copyfile(str(resources.files("drift_core.orchestration") / "dagster.yaml"), home / "dagster.yaml")
    _start_desk(links, desk_socket)
    say(f"Serving {settings.source_title}. Ctrl-C stops it.")
    say(f"Overview: {loopback_url(of_desk=True)}/\nDagster:  {loopback_url()}/", style="bold")
    say(f"Results:  {settings.output_location}\nHistory:  {home}\nLog:      {home / _LOG_NAME}")
    if not _run_dagster(port, home / _LOG_NAME):
        say(f"Error: Dagster stopped. The end of {home / _LOG_NAME} says why.", style="red", stderr=True)
        raise typer.Exit(ExitStatus.ERROR)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise DriftgateError(f"Can't listen on port {port}: {error}. Stop the other UI, or give --port.") from None


def _start_desk(links: AlertSettings, listening: socket.socket) -> None:
    server = uvicorn.Server(uvicorn.Config(build_desk(links), log_level="warning"))
    threading.Thread(target=server.run, args=[[listening]], daemon=True).start()


def _run_dagster(port: int, log: Path) -> bool:
    """Returns whether it stopped because it was told to."""
    # Dagster starts its own programs by name, so they must be on the path.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    program = [sys.executable, "-W", "ignore:Function `dev_command`", "-m", "dagster", "dev", "--log-level", "warning"]
    where = ["--workspace", str(Path(__file__).with_name("workspace.yaml")), "--host", "127.0.0.1", "--port", str(port)]
    # A shell starts a background job with SIGINT ignored, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    dagster = subprocess.Popen([*program, *where], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    was_told = threading.Event()

    def stop(*_: object) -> None:
        was_told.set()
        dagster.terminate()

    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, stop)
    copier = threading.Thread(target=_copy_to_log, args=[dagster.stdout, log], daemon=True)
    copier.start()
    dagster.wait()
    copier.join(timeout=2)  # A run that outlives Dagster keeps the pipe open.
    return was_told.is_set()


def _copy_to_log(lines: Iterable[str], log: Path) -> None:
    """Dagster prints stack traces for a blocked year, and two lines for each look at the automation."""
    file = RotatingFileHandler(log, maxBytes=5_000_000, backupCount=1, encoding="utf-8")
    for line in (Text.from_ansi(coloured).plain for coloured in lines):
        if " - INFO - " not in line:
            file.emit(logging.makeLogRecord({"msg": line.rstrip("\n")}))
