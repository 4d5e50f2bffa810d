"""What the LM reads, as token ids."""
