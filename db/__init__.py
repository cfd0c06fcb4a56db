"""The records: tables, queries and migrations."""
