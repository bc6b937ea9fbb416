"""Runs a command in this network namespace, beside an interface that leads nowhere.

Prints what the command listened on, and how many packets it sent out. The interface is one end of a
veth pair, since not every kernel has `dummy`; the other end is in the same namespace.
"""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

SETUP = """
link set lo up
link add outside type veth peer name nowhere
address add 192.0.2.1/24 dev outside
link set outside up
link set nowhere up
neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev outside
route add default via 192.0.2.2
"""


def packets_sent():
    return psutil.net_io_counters(pernic=True)["outside"].packets_sent


if (no_ipv6 := Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")).exists():
    no_ipv6.write_text("1")  # Or the kernel itself would look for routers.
subprocess.run(["ip", "-batch", "-"], input=SETUP, text=True, check=True)

listening = set()
with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL) as command:
    while command.poll() is None:
        sockets = psutil.net_connections("tcp")
        listening |= {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
        time.sleep(0.2)
packets = packets_sent()

with socket.socket(type=socket.SOCK_DGRAM) as probe:
    probe.sendto(b"the counter must notice this", ("192.0.2.2", 9))
report = {"listening": sorted(listening), "packets": packets, "probe": packets_sent() - packets}
print(json.dumps(report))
sys.exit(command.returncode)
