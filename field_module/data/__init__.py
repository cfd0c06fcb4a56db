"""Labelled pictures as samples: class folders of plants or leaves, and pictures with masks."""
