"""Synthesis flows and their parsed results."""
