"""`harm_check` and input drift for any regression model, from tables alone."""
