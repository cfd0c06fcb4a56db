"""The `seedfield` command: parse, call, print."""
