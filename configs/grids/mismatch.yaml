# The prompt states one granularity, while the count and the reference are another's.
# It shares its training run with the #Node arm of `conditioning`.
train: {decoding: {prior: blind}, prompt: {conditioning: node}}
arms:
  told the truth: {}
  told N: {decoding: {stated: N}}
  told 10: {decoding: {stated: "10"}}
  told 5: {decoding: {stated: "5"}}
