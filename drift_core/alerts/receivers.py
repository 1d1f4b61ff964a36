"""Where alerts go: a local log, and Apprise addresses. An address is a secret, so it is never shown."""

import hashlib
import logging
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar, Protocol

import apprise
from pydantic import AfterValidator, Field, SecretStr

from drift_core.errors import without_credentials
from drift_core.settings import UI_PORT, UI_URL_VARIABLE, Section

URLS_VARIABLE = "DRIFTGATE_ALERT_URLS"
LOG_NAME = "alerts.log"
SEND_SECONDS = 15

# Apprise quotes addresses in its own log.
logging.getLogger("apprise").disabled = True


@dataclass(frozen=True)
class Alert:
    title: str
    body: str


class Receiver(Protocol):
    @property
    def key(self) -> str:
        """Stays the same from run to run, and gives no secret away."""

    @property
    def name(self) -> str: ...

    def send(self, alert: Alert) -> bool: ...


@dataclass(frozen=True)
class LocalLog:
    path: Path
    key = "log"

    @property
    def name(self) -> str:
        return str(self.path)

    def send(self, alert: Alert) -> bool:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as log:
                log.write(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC  {alert.title}\n{alert.body}\n\n")
        except OSError:
            return False
        return True


@dataclass(frozen=True)
class Address:
    position: int
    url: SecretStr

    @cached_property
    def key(self) -> str:
        # Slow on purpose: the key is visible in the UI, and the address may hold a short password.
        return hashlib.scrypt(self.url.get_secret_value().encode(), salt=b"driftgate", n=2**14, r=8, p=1, dklen=4).hex()

    @property
    def name(self) -> str:
        service = self._client[0].service_name if self._client else "not an address that Apprise knows"
        return f"address {self.position} ({service})"

    def send(self, alert: Alert) -> bool:
        kind, plain = apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT
        return bool(self._client.notify(alert.body, alert.title, kind, body_format=plain, timeout=SEND_SECONDS))

    @cached_property
    def _client(self) -> apprise.Apprise:
        client = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Driftgate", app_desc="Driftgate"))
        if service := apprise.Apprise.instantiate(self.url.get_secret_value(), asset=client.asset):
            client.add(service)
        return client


class AlertSettings(Section):
    name: ClassVar[str] = "alerts"

    urls: tuple[SecretStr, ...] = ()
    # Where the reader of an alert finds the Dagster UI.
    ui_url: Annotated[str, AfterValidator(without_credentials)] = Field(
        default_factory=lambda: os.environ.get(UI_URL_VARIABLE, f"http://127.0.0.1:{UI_PORT}")
    )

    def receivers(self, home: Path) -> list[Receiver]:
        urls = dict.fromkeys([*self.urls, *map(SecretStr, os.environ.get(URLS_VARIABLE, "").split())])
        return [LocalLog(home / LOG_NAME), *(Address(position, url) for position, url in enumerate(urls, start=1))]
