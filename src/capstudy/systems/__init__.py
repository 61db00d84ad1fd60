"""The captioning systems. Each family is a folder with its settings, its titles and its code."""
