"""Image-to-text models that someone else trained, run here with transformers."""
