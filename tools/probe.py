"""Print the facts about the Python that runs this file, as one line of JSON."""

import json
import platform
import struct
import sys
import sysconfig
from importlib.util import find_spec

PROCESSORS = {"amd64": "x64", "x86_64": "x64", "aarch64": "arm64"}
SYSTEMS = {"win32": "Windows", "darwin": "macOS", "linux": "Linux"}

# On Windows, platform.machine() can name the computer's processor and not this Python's.
machine = sysconfig.get_platform().split("-")[-1] if sys.platform == "win32" else platform.machine()
release = platform.libc_ver()[1] if sys.platform == "linux" else platform.mac_ver()[0]
variant = platform.python_implementation().replace("CPython", "")
facts = {
    "path": sys.executable,
    "prefix": sys.prefix,
    "base_prefix": sys.base_prefix,
    "modules": [name for name in ("venv", "ensurepip", "pip") if find_spec(name)],
    "version": ".".join(platform.python_version_tuple()[:2]),
    "system": SYSTEMS.get(sys.platform, sys.platform),
    "processor": PROCESSORS.get(machine, machine) if struct.calcsize("P") == 8 else "32-bit",
    "system_version": [int(part) for part in release.split(".") if part.isdigit()],
    "variant": "free-threaded" if sysconfig.get_config_var("Py_GIL_DISABLED") else variant,
}
print(json.dumps(facts))
