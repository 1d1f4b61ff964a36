"""The shared parts that import Dagster."""

import warnings

import dagster as dg

# Per-partition checks are a preview feature, which is why Dagster is pinned to one version.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)
warnings.filterwarnings("ignore", category=dg.BetaWarning)
