"""Whole accelerators: one shell, and a machine for each workload."""
