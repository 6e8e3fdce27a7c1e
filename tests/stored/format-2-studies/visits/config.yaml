name: visits
groups: {names: [control, treatment], assignment: random, per_block: 1}
visits: [pre, {name: post, after_days: 7}]
conditions: [{name: even, hit: 6, correct_rejection: 6}]
trials: {practice: 0, warmup_per_block: 0, blocks_per_condition: 1, scored_per_block: 16, two_interval: 0}
consent: You can stop at any time.
intake:
  - {name: age, type: number, question: "How old are you?", min: 18, max: 110}
  - {name: hand, type: choice, question: "Which hand?", options: [Left, Right], private: true}
  - {name: tense, type: scale, question: I feel tense., min: 1, max: 5, sum: tension, visits: [pre, post]}
  - {name: calm, type: scale, question: I feel calm., min: 1, max: 5, sum: tension, reversed: true, visits: [pre, post]}
debrief:
  - {name: remarks, type: text, question: "Anything else?", optional: true}
