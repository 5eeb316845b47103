"""The computer that a job runs on."""

import os
import platform
from functools import cache
from pathlib import Path


@cache
def read_processor_info() -> dict[str, str]:
    """Return the first core's fields in /proc/cpuinfo, or {} on systems other than Linux."""
    source = Path("/proc/cpuinfo")
    lines = source.read_text().split("\n\n")[0].splitlines() if source.exists() else []
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def describe_instruction_set() -> str:
    """Return a key that differs between machines with incompatible native code."""
    fields = [read_processor_info().get(key, "") for key in ("model name", "flags", "Features")]
    return " ".join([platform.system(), platform.machine(), *fields])


def describe_machine() -> dict[str, str]:
    """Return the system, processor and core count. Reports are public, so no host or user name."""
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": read_processor_info().get("model name") or platform.processor(),
        "cores": str(os.cpu_count()),
    }
