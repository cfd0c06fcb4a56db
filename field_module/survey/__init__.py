"""From frames and GPS to plants, maps and spray commands. docs/field-unit.md follows a frame through."""
