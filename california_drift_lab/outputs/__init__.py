"""The lab's summary, plots and pages."""
