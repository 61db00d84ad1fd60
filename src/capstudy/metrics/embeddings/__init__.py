"""The metrics that compare pretrained models' vectors. Only `networks` imports torch."""
