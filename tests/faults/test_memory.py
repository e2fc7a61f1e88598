import subprocess
import sys

SEARCHES = r"""
import psutil, random
from amplifier_module_tool_device_debugger.core.patterns import Pattern
log = random.Random(1).randbytes(50_000).hex().encode()
for number in range(40):
    Pattern(rf"a.{{22}}ERROR{number}").find(log)
    print(psutil.Process().memory_info().rss)
"""


def test_past_searches_do_not_stay_in_memory():
    sizes = subprocess.check_output([sys.executable, "-c", SEARCHES]).split()
    assert int(sizes[-1]) - int(sizes[4]) < 10 * 2**20
