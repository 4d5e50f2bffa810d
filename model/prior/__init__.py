"""The small models that judge by counting. Alone they are the `evidence` method."""
