"""A simulated pass over a field, with its truth. It proves the plumbing, never a model's accuracy."""
