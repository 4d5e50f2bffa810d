# One trained adapter, with one part of the decoder changed at a time. Lines are written, whatever validation chose.
arms:
  whole: {decoding: {write: true}}
  no date step: {decoding: {date: false, write: true}}
  no merge step: {decoding: {merge: false, write: true}}
  flat: {decoding: {hierarchical: false, write: true}}
  no choice of lines: {decoding: {choose_lines: false, write: true}}
  no write step: {decoding: {write: false}}
  no prior: {decoding: {prior: "off", write: true}}
  no adapter: {adapter: false, decoding: {write: true}}
  gold dates: {gold_dates: true, decoding: {write: true}}
  evidence: {method: evidence}
  random: {method: random}
