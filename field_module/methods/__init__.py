"""The classifiers and searches of the three papers."""
