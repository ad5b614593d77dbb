def rank(count, compare):
    return quicksort(list(range(count)), compare)


def quicksort(entries, compare):
    if len(entries) < 2:
        return entries
    pivot = entries.pop(len(entries) // 2)
    worse, better = [], []
    for entry in entries:
        order = compare(entry, pivot) or entry - pivot
        (worse if order < 0 else better).append(entry)
    return [*quicksort(worse, compare), pivot, *quicksort(better, compare)]
