"""From plants and leaves to tables of features: the three papers' sets, and what we add to the extended one."""
