"""Which objects in a scene people mention: the labels, the baselines, the CRF and the model."""
