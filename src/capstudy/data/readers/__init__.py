"""Reads the files that users bring. Their contents decide the format, not their suffix."""
