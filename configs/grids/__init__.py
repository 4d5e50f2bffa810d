"""The shipped ablation grids."""
