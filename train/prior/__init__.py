"""Fitting the prior."""
