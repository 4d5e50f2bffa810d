# An overlay for `cpu`, for a small model that reads Chinese: the run that docs/results.md reports.
data:
  batch_size: 3
  epoch_examples: 2100
  val_topics: 2
  mix: {counts: [7], date: 1, merge: 1, line: 2, write: 2, check: 1, count: 0}
prompt: {conditioning: node, readout: line, window: 16}
decoding: {prior: blind}
trainer: {max_epochs: 1, accumulate_grad_batches: 1}
