"""A reader for each layout of caption file."""
