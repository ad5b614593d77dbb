"""Start the CRM service."""

import argparse

from crm.db import connect
from crm.routes import ROUTES
from crm.web import Server


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True, help="0 picks a free port")
    parser.add_argument("--db", required=True, help="the SQLite file")
    options = parser.parse_args()
    with Server(options.port, ROUTES, connect(options.db)) as server:
        print(f"listening on http://127.0.0.1:{server.server_address[1]}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
