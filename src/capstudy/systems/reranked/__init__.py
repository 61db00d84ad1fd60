"""n-best lists, the DMSM, and minimum error rate training."""
