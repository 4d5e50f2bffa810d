# A laptop or a small GPU. Time and memory: not measured.
model:
  name: Qwen/Qwen3-0.6B
optim:
  learning_rate: 3.0e-4
