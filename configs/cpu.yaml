# The benchmark on two cores, with a stand-in model that knows little Chinese. Time and memory: docs/performance.md.
model:
  name: HuggingFaceTB/SmolLM2-135M-Instruct
  rank: 8
  dropout: 0.0
  activation_checkpointing: false
data:
  epoch_examples: 900
  val_topics: 6
  mix: {counts: [7], date: 1, merge: 2, line: 2, write: 3, check: 1, count: 1}
prompt:
  window: 8
  outline: 0
  passage_chars: 0
  source_chars: 30
  reports: 1
  max_tokens: 768
decoding:
  max_candidates: 30
optim:
  learning_rate: 6.0e-4
validation:
  entailment: lexical
run:
  save_every: 20
trainer:
  max_epochs: 2
  accumulate_grad_batches: 3
