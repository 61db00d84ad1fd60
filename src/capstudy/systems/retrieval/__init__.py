"""Neighbour search and consensus captions."""
