"""What the adapter learns from: examples, their targets and their batches."""
