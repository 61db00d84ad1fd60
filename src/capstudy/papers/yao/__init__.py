"""Yao et al. 2016, Boosting Image Captioning with Attributes."""
