"""What the adapter learns from: examples, their answers and their batches."""
