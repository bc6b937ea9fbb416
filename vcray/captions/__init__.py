"""From captions to complexity: splits, the model, its training loop and its evaluation."""
