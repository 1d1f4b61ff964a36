from california_drift_lab.cli import app

app(prog_name="drift-lab")
