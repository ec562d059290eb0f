"""`explore`: the smallest core that keeps a result right at the rate that is needed."""
