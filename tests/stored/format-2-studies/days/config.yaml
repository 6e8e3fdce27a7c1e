name: days
crossed:
  prior: {rare: {signal_probability: 0.25}, common: {signal_probability: 0.75}}
  payoffs: {lax: {hit: 8, correct_rejection: 4}, strict: {hit: 4, correct_rejection: 8}}
visits:
  - {name: practice, practice: true, conditions: [rare lax]}
  - {name: day1, conditions: [rare lax, common strict]}
  - {name: day2, conditions: [rare strict, common lax]}
trials: {practice: 0, warmup_per_block: 0, blocks_per_condition: 1, scored_per_block: 12, two_interval: 0}
coaching: false
timing: {untimed: true}
