"""The `education-finance` command."""

from education_finance_assets.cli.commands import app

__all__ = ["app"]
