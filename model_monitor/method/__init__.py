"""The check of docs/check.md, as functions over frames."""

# Here, so that a command's help can name it without loading SciPy.
FALSE_ALARM_RATE = 0.01
