"""Cameras and lights: one contract each, and one file for each driver."""
