"""Fitting and scoring models. Running one needs nothing from here."""
