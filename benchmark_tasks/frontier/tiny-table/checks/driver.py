import resource

resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def packed(rule, entries):
    import table

    return table.pack(rule, entries).hex()


def looked_up(rule, packed, keys):
    import table

    return list(map(table.reader(rule, bytes.fromhex(packed)), keys))
