# MOVED
# fmt: off
# isort: off
from experiment.protocol.yaml_writing import commented_yaml as commented_yaml  # noqa
from experiment.protocol.yaml_writing import round_trip_yaml as round_trip_yaml  # noqa
from experiment.protocol.yaml_writing import yaml_text as yaml_text  # noqa
