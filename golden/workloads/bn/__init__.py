"""Bayesian networks and other discrete factor graphs."""
