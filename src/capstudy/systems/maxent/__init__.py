"""D-ME, the maximum-entropy language model over detected words (Fang et al. 2015)."""
