"""Compiled bit-exact models."""
