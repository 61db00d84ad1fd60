"""Devlin et al. 2015, Language Models for Image Captioning: The Quirks and What Works."""
