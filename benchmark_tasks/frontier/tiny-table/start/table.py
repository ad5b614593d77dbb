import json
import zlib


def pack(table):
    return zlib.compress(json.dumps(table).encode())


def reader(packed):
    return json.loads(zlib.decompress(packed)).get
