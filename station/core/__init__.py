"""Pictures to objects, objects to features, features to classes."""
