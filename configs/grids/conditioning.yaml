# How the granularity is stated. The prior is blind to it, so an arm can learn it from its prompt alone.
train: {decoding: {prior: blind}}
arms:
  none: &none {train: {prompt: {conditioning: none}}}
  "#Node": &node {train: {prompt: {conditioning: node}}}
  Prompt: &prompt {train: {prompt: {conditioning: prompt}}}
  One-shot: &one-shot {train: {prompt: {conditioning: one-shot, max_tokens: 2048}}}
  none, own count: {<<: *none, decoding: {enforce_count: false}}
  "#Node, own count": {<<: *node, decoding: {enforce_count: false}}
  Prompt, own count: {<<: *prompt, decoding: {enforce_count: false}}
  One-shot, own count: {<<: *one-shot, decoding: {enforce_count: false}}
