# The bundled sample of invented news, in minutes on two cores. It shows the steps, not the quality.
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct
  rank: 8
  dropout: 0.0
  activation_checkpointing: false
data:
  path: sample
  epoch_examples: 24
  mix: {counts: [7], date: 1, merge: 1, line: 1, write: 2, check: 1, count: 1}
prompt:
  window: 8
  outline: 0
  passage_chars: 0
  source_chars: 30
  reports: 1
  max_tokens: 768
optim:
  learning_rate: 1.0e-3
validation:
  entailment: lexical
trainer:
  max_epochs: 2
  accumulate_grad_batches: 1
