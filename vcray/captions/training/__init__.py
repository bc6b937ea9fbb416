"""Fine-tuning. It needs only torch, transformers and NumPy, and so runs on a bare machine."""
