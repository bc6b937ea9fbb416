"""What the kernels are built with."""
