"""Messages to operators, and their delivery. Nothing here knows of Dagster."""
