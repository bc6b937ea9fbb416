"""Every command and Python call, small and large, beside a peer or a floor."""
