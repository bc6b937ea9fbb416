"""The machine and the libraries on it: devices, threads, optional packages and their data."""
