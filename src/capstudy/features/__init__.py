"""Image loading, backbones and the word detector."""
