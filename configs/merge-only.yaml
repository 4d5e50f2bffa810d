# An overlay for `cpu` and `small`: a short run of the merge step and the count alone, for the ablation grids.
data:
  epoch_examples: 450
  val_topics: 1
  mix: {date: 0, merge: 2, line: 0, write: 0, check: 0, count: 3}
decoding: {date: false, choose_lines: false, write: false}
