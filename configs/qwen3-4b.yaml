# The default: one 24 GB GPU, bf16. Time and memory: estimated in docs/performance.md.
# Every setting has its default here; `dtels train --print_config` lists them all.
model:
  name: Qwen/Qwen3-4B-Instruct-2507
