markers:
  lsl: true
  port: trigger
  codes: {block: 99}
response_box:
  port: buttons
  bytes: [49, 50]
