"""The word detector that both papers rest on (Fang et al. 2015; Yao et al., section 3.1)."""
