"""The engine for grid MRFs."""
