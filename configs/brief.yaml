# An overlay for `cpu`: a shorter run, so that the ablation grids fit on two cores.
data:
  epoch_examples: 600
  val_topics: 1
trainer:
  max_epochs: 1
