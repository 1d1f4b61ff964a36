"""Where the steps of the UI's runs execute: in the run's own process, or on Celery workers."""

import os
from typing import Any, ClassVar

import dagster as dg
from pydantic import Field, PositiveInt, SecretStr

from drift_core.errors import DriftgateError
from drift_core.settings import Section

BROKER_VARIABLE = "DRIFTGATE_BROKER_URL"


class WorkerSettings(Section):
    name: ClassVar[str] = "workers"

    # Redis, for both tasks and results. With none, there are no workers.
    broker_url: SecretStr | None = Field(default_factory=lambda: os.environ.get(BROKER_VARIABLE) or None)  # type: ignore[assignment]
    # How long a step may stay unfinished before another worker is given it.
    redeliver_after_seconds: PositiveInt = 300

    @property
    def celery_options(self) -> dict[str, Any]:
        if not self.broker_url:
            raise DriftgateError(f"A worker needs broker_url under [workers], or {BROKER_VARIABLE}.")
        url = self.broker_url.get_secret_value()
        options = {
            # A step leaves the queue only when it is done, so it outlives its worker. Doing one twice is harmless.
            "task_acks_late": True,
            "broker_transport_options": {"visibility_timeout": self.redeliver_after_seconds, "max_retries": 3},
            "worker_prefetch_multiplier": 1,
            # A fresh process loads the definitions again, and so sees a release's new year.
            "worker_max_tasks_per_child": 1,
        }
        return {"broker": url, "backend": url, "config_source": options}


def served_executor() -> dg.ExecutorDefinition:
    settings = WorkerSettings.load()
    if not settings.broker_url:
        return dg.in_process_executor
    try:
        from dagster_celery import celery_executor
    except ImportError:
        raise DriftgateError("Workers need the `shared` extra. Install it, or unset the broker's URL.") from None
    executor: dg.ExecutorDefinition = celery_executor.configured(settings.celery_options)
    return executor
