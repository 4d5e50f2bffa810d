"""What the LM reads, as text and as token ids."""
