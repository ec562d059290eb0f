"""Specs, bit-exact models, exact error and workloads: everything that needs no hardware tool."""
