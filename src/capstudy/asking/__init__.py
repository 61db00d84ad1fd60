"""Asking a vision-language model about images, here or behind a server, and keeping its answers."""
