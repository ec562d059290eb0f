"""How far a design is from the softmax, and the search for the smallest that is near enough."""
