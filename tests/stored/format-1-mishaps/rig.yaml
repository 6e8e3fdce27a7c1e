device: pulse
calibration: {device: pulse, output: booth, headphones: a, meter: b, full_scale_db: 106, date: 2026-12-26}
screen: 1
