"""Verified, synthesizable hardware for Markov chain Monte Carlo. Start at `coopmc.api`."""
