"""A lot's way from first tray to verdict."""
