"""The engine for grid MRFs: its spec, its compiler, its model and its driver."""
