"""Neural captioners: one decoder interface, one trainer and one beam search."""
