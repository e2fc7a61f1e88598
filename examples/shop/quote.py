"""Ask the running shop for a quote: `python3 quote.py PRICE COUPON`."""

import sys
from http.client import HTTPConnection
from pathlib import Path

connection = HTTPConnection("127.0.0.1", int(Path(__file__).with_name(".port").read_text()))
connection.request("GET", f"/quote?price={sys.argv[1]}&coupon={sys.argv[2]}")
print(connection.getresponse().read().decode())
