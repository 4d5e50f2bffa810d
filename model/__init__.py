"""The summarizers: the prior, the adapter, the decoder and the baselines."""
