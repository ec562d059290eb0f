"""The data paths of the sampling cores, with every width and table decided."""
