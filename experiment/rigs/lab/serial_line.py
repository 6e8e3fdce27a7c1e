# MOVED
# fmt: off
# isort: off
from experiment.rigs.lab.peripherals import port_names as port_names  # noqa
from experiment.rigs.lab.peripherals import SerialLine as SerialLine  # noqa
from experiment.rigs.lab.peripherals import SerialButtons as SerialButtons  # noqa
from experiment.rigs.lab.peripherals import TriggerBox as TriggerBox  # noqa
from experiment.rigs.lab.peripherals import Clock as Clock  # noqa
from experiment.rigs.lab.peripherals import SETTLE_S as SETTLE_S  # noqa
