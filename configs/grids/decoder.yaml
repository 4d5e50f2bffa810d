# One trained adapter, with one part of the decoder changed at a time.
arms:
  whole: {decoding: {write: true}}
  no date step: {decoding: {date: false, write: true}}
  no merge step: {decoding: {merge: false, write: true}}
  flat: {decoding: {hierarchical: false, write: true}}
  no choice of lines: {decoding: {choose_lines: false, write: true}}
  no write step: {decoding: {write: false}}
  no prior: {decoding: {prior: "off"}}
  no adapter: {adapter: false}
  gold dates: {gold_dates: true}
  evidence: {method: evidence}
  random: {method: random}
