"""The stages from captions to predictions: split, train, evaluate and predict."""
