"""The metric `judge`: a vision-language model rates each caption."""
