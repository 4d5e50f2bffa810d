"""Fine-tuning, with validation in the loop."""
