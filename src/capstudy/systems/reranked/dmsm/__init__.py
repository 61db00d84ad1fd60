"""The deep multimodal similarity model (Fang et al. 2015): images and captions in one space."""
