"""The child process that calls cocotb's runner, which takes its PATH from the process it is in."""

import json
import sys

from cocotb_tools.runner import get_runner

if __name__ == "__main__":
    simulator, action, arguments = sys.argv[1:]
    getattr(get_runner(simulator), action)(**json.loads(arguments))
