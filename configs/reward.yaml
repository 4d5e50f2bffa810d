# An overlay for an optional second stage. Give it after the first run's config, with `--model.start RUN/best`.
# The checkpoint samples whole timelines, and learns the choices of those that the DTELS metrics score best.
data:
  mix: {samples: 32}
optim:
  learning_rate: 5.0e-5
trainer:
  max_epochs: 1
