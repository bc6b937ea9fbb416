"""Trains the small network that ships in vcray. docs/network.md describes the method."""
