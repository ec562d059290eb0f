"""Markov chains, each written once for every backend."""
