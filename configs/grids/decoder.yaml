# One trained adapter, with one part of the decoder changed at a time.
arms:
  whole: {}
  flat: {decoding: {hierarchical: false}}
  no write step: {decoding: {write: false}}
  no prior: {decoding: {prior: "off"}}
  no adapter: {adapter: false}
  gold dates: {gold_dates: true}
  evidence: {method: evidence}
  random: {method: random}
