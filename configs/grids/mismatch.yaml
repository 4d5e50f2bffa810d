# The prompt states one granularity, while the count and the reference are another's. Lines are copied.
# It shares its training run with the #Node arm of `conditioning`.
train: {decoding: {prior: blind}, prompt: {conditioning: node}}
arms:
  told the truth: {decoding: {write: false}}
  told N: {decoding: {stated: N, write: false}}
  told 10: {decoding: {stated: "10", write: false}}
  told 5: {decoding: {stated: "5", write: false}}
