"""PyTorch baselines for hearts-env. Importing this package alone does not load PyTorch."""
