"""One validated spec per core. Importing them loads neither Numba nor Amaranth."""
