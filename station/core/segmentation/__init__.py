"""From a frame to the seeds in it."""
