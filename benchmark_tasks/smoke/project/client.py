from settings import RETRIES


def attempts():
    return RETRIES + 1
