"""The `seedstation` command: parse, call, print."""
