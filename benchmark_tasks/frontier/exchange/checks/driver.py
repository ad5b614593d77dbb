from exchange import Exchange


def run(commands, last, band):
    exchange = Exchange(last, band)
    return [list(exchange.handle(command)) for command in commands]
