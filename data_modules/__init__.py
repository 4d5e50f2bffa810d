"""Topics, their readers, candidate events, prompts and training examples."""
