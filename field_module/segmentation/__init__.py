"""From a frame to its plants."""
