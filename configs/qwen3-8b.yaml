# GPUs of 32 GB or more. Time and memory: not measured.
model:
  name: Qwen/Qwen3-8B
optim:
  learning_rate: 1.0e-4
