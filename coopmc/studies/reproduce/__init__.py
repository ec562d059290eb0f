"""Both papers' experiments, run again, with a verdict on each claim."""
