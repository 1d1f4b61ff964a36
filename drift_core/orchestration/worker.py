"""The Celery app of a worker: `celery --app drift_core.orchestration.worker worker`."""

from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from drift_core.orchestration.executor import WorkerSettings

app = make_app(WorkerSettings.load().celery_options)
create_task(app)
