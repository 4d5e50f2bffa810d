# The resolved config of a dtels run.
seed_everything: 0
trainer:
  accelerator: auto
  strategy: auto
  devices: auto
  num_nodes: 1
  precision: 32-true
  fast_dev_run: false
  max_epochs: 2
  max_steps: -1
  overfit_batches: 0.0
  check_val_every_n_epoch: 1
  num_sanity_val_steps: 0
  log_every_n_steps: 1
  enable_checkpointing: false
  enable_progress_bar: false
  enable_model_summary: false
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  inference_mode: false
  use_distributed_sampler: false
  detect_anomaly: false
  barebones: false
  sync_batchnorm: false
  reload_dataloaders_every_n_epochs: 0
  enable_autolog_hparams: true
model:
  name: base
  rank: 2
  dropout: 0.0
  activation_checkpointing: false
  initial_alpha: 0.2
data:
  path: sample
  batch_size: 2
  epoch_examples: 8
  mix:
    counts:
    - 7
    date: 4
    merge: 1
    write: 2
    count: 1
  seed: 0
prompt:
  conditioning: auto
  readout: line
  window: 6
  passage_chars: 0
  source_chars: 30
  max_tokens: 768
  'yes': 'yes'
  'no': 'no'
  date: '哪些是当天的不同事件？逐条答$yes或$no。

    主题：$topic

    '
  merge: '哪些事件应留在时间线中？逐条答$yes或$no。

    主题：$topic

    $granularity'
  write: '只依据来源，用一句话写出事件。

    主题：$topic

    $granularity'
  count: '时间线应有几个节点？只答数字。

    主题：$topic

    $granularity'
decoding:
  prior: full
  max_candidates: 400
  hierarchical: true
  write: true
  enforce_count: true
optim:
  learning_rate: 0.05
  alpha_learning_rate: 0.003
  warmup: 0.0
  weight_decay: 0.01
  patience: 2
validation:
  entailment: lexical
  nli_model: MoritzLaurer/mDeBERTa-v3-base-mnli-xnli
judge:
  context: 8192
  concurrency: 8
  timeout: 300
  retries: 4
run:
  output: run
  overwrite: false
  save_every: 50
  prior: auto
