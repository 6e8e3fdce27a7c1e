# Written by twigsnap calibrate, for every study on this computer. Do not edit or share this file:
# it sets how loud every sound really is. A file with a higher number outranks it.

# The device whose earlier calibrations no longer count.
device: pulse

# What it led to.
output: booth

# null: a calibration was begun, in which the volume may have moved.
calibration:
