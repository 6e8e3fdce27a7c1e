name: tasks
conditions:
  - {name: binary, hit: 6, correct_rejection: 6}
  - {name: rated, task: rating, hit: 6, correct_rejection: 6}
  - {name: sure, task: confidence, hit: 6, correct_rejection: 6, background_db: 45}
trials: {practice: 0, warmup_per_block: 0, blocks_per_condition: 1, scored_per_block: 12, two_interval: 8, two_interval_order: split}
