"""Experiments of many runs, and the runner that they share."""
