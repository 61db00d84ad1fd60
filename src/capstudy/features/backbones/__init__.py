"""Image networks from timm, torchvision and Hugging Face, behind one interface."""
