# One trained adapter, with one part of the decoder changed at a time. Only one arm words its lines.
arms:
  copied lines: {decoding: {write: false}}
  written lines: {decoding: {write: true}}
  no date step: {decoding: {date: false, write: false}}
  no merge step: {decoding: {merge: false, write: false}}
  flat: {decoding: {hierarchical: false, write: false}}
  no choice of lines: {decoding: {choose_lines: false, write: false}}
  no prior: {decoding: {prior: "off", write: false}}
  no adapter: {adapter: false, decoding: {write: false}}
  gold dates: {gold_dates: true, decoding: {write: false}}
  evidence: {method: evidence}
  random: {method: random}
