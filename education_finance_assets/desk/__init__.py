"""The desk: a small server for the published pages, beside Dagster's UI."""
