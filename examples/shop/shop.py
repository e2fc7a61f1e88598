"""A small shop service with a planted bug.

GET /quote?price=100&coupon=TEN always answers 200, so a check of the response alone sees nothing
wrong with coupon=HALF. The log shows that its discount was lost.
"""

import json
import logging
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer
from urllib.parse import parse_qsl, urlsplit

PERCENT_OFF = {"TEN": 10, "HALF": "50"}  # the bug: a string


def total_for(price: int, coupon: str) -> int:
    try:
        return price - price * PERCENT_OFF.get(coupon, 0) // 100
    except TypeError as error:
        logging.error("coupon %s was ignored: %s", coupon, error)
        return price


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        price, coupon = int(query.get("price", 0)), query.get("coupon", "")
        quote = json.dumps({"coupon": coupon, "total": total_for(price, coupon)})
        logging.info("quoted %s", quote)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(quote.encode())

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    # Not HTTPServer, which looks up its own host name: that takes half a minute on some Macs.
    server = TCPServer(("127.0.0.1", 0), Shop)
    port = server.server_address[1]
    Path(__file__).with_name(".port").write_text(str(port))
    logging.info("listening on port %d", port)
    server.serve_forever()
