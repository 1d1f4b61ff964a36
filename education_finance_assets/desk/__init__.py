"""The desk: a small server beside Dagster's UI, for the published pages and reviewers' outcomes."""
