"""The operator's screen. It shows what `station.inspection` does, and decides nothing itself."""
