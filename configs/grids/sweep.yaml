# Counts that have no reference of their own are scored against the nearest in length.
granularities: [3, 5, 10, 20, 40]
arms:
  evidence: {method: evidence}
  lora: {}
