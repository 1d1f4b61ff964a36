"""What both code locations use: statistics, storage, lineage, settings and alerts."""
