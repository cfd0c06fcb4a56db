"""From plants and leaves to tables of features: the three papers' sets, and ours."""
