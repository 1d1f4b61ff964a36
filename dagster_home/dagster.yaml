telemetry:
  enabled: false
nux:
  enabled: false
# Runs take seconds. One at a time keeps a backfill in order, and SQLite to one writer.
concurrency:
  runs:
    max_concurrent_runs: 1
