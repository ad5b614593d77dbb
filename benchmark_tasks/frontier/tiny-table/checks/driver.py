import resource

resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def packed(entries):
    import table

    return table.pack(entries).hex()


def looked_up(packed, keys):
    import table

    return list(map(table.reader(bytes.fromhex(packed)), keys))
