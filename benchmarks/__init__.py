"""Speed and memory, as ratios beside a peer in one run. Run each on a quiet machine."""
