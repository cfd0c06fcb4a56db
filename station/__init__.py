"""The seed-inspection station."""
