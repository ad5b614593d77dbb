from ranking import rank


def ranked(count):
    return list(rank(count, ask))  # noqa: F821
