"""The `education-finance` command."""

from drift_core.display.terminal import new_app
from education_finance_assets.cli.decide import decide
from education_finance_assets.cli.pin import pin
from education_finance_assets.cli.query import query
from education_finance_assets.cli.review import review
from education_finance_assets.cli.run_release import run_release
from education_finance_assets.cli.trial_alert import send_test_alert
from education_finance_assets.cli.ui import ui

app = new_app("Build a yearly review queue of unusual education declarations, behind drift gates.")
for command in (run_release, decide, review, pin, query, ui):
    app.command()(command)
app.command("test-alert")(send_test_alert)
