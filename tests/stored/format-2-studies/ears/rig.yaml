# This computer's screen and sound device, written by twigsnap calibrate. Do not share this file,
# and do not edit the calibration: it sets how loud every sound really is.

# The sound device to use, by name. twigsnap check lists them.
device: pulse

# The participant's monitor, counted from 1. twigsnap check lists them.
screen: 1

calibration:
  # The device that was measured. The calibration is used for no other.
  device: pulse
  # What that device led to, where PulseAudio stands in between. This must be the same too.
  output: booth
  # dB SPL from a signal whose RMS is 1. It holds only while no volume control moves.
  full_scale_db: 106
  date: 2026-12-27
  headphones: none
  meter: the recording
  # What the meter showed for the test noise, and for the same 10 and 20 dB lower.
  readings_db: [76, 66, 56]
  # The right ear's, after calibrate --each-ear. The values above are then the left's.
  right_full_scale_db: 103
  right_readings_db: [73, 63, 53]
