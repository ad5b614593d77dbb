import json
import zlib


def pack(rule, table):
    if rule == "either":
        table = {key: pair[0] for key, pair in table.items()}
    if rule == "distinct":
        table = {key: number for number, key in enumerate(table)}
    return zlib.compress(json.dumps(table).encode())


def reader(rule, packed):
    return json.loads(zlib.decompress(packed)).get
