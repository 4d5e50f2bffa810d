"""Running an LM, in this process or on a server."""
