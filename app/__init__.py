"""What people touch: the command line, the Python API and rendered timelines."""
