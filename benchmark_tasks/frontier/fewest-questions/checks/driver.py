def ranked(count):
    from ranking import rank

    return list(rank(count, ask))  # noqa: F821


def won(count, places, size, rounds):
    from contest import winners

    return list(winners(count, places, size, rounds, lambda panels: ask([list(panel) for panel in panels])))  # noqa: F821
