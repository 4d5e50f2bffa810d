# What the adapter learns alone. It is trained with the prior off, and reads counts of reports in its place.
train:
  decoding: {prior: "off", write: false}
  prompt: {evidence: true}
  data: {mix: {write: 0, check: 0, count: 0}}
arms:
  trained: {}
  untrained: {adapter: false}
  random: {method: random}
