"""Grids of ablations, and running their arms."""
