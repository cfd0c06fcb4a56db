"""The field unit: weeds told from crop, on the station's core."""
