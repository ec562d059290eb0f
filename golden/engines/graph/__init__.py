"""`graph-engine`: its spec, its compiler, its bit-exact model and its host's part."""
