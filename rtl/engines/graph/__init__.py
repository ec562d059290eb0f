"""`graph-engine`: links are read, their rows are summed and drawn from, and labels counted."""
