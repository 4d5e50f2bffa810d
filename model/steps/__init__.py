"""The decoder's three steps. The prior can answer each alone, and an LM adds its opinion."""
