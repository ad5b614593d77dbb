"""Values are compared by repr, which an object that equals everything does not match."""

from operator import itemgetter

from more_itertools import bucket

WORDS = ["ant", "bee", "ape", "cow", "bat"]
initial = itemgetter(0)


class Blocklist(set):
    def __call__(self, key):
        return key not in self


class FalseButCallable:
    def __bool__(self):
        return False

    def __call__(self, key):
        return key != "b"


def test_fixed_a_validator_that_starts_empty_is_used():
    blocked = Blocklist()
    buckets = bucket(WORDS, initial, validator=blocked)
    blocked.add("b")
    assert repr([list(buckets["b"]), list(buckets["a"])]) == "[[], ['ant', 'ape']]"


def test_fixed_a_false_validator_decides_membership():
    buckets = bucket(WORDS, initial, validator=FalseButCallable())
    assert repr(["b" in buckets, "c" in buckets]) == "[False, True]"


def test_fixed_a_false_validator_decides_the_keys():
    assert repr(sorted(bucket(WORDS, initial, validator=FalseButCallable()))) == "['a', 'c']"


def test_every_key_is_valid_without_a_validator():
    for options in ({}, {"validator": None}):
        buckets = bucket([(0, "zero"), ("", "empty"), (None, "none"), (1, "one")], initial, **options)
        assert repr([next(buckets[key])[1] for key in (1, None, "", 0)]) == "['one', 'none', 'empty', 'zero']"


def test_a_refused_key_reads_nothing_from_the_source():
    source = iter(WORDS)
    buckets = bucket(source, initial, validator=lambda key: key != "z")
    assert repr([list(buckets["z"]), "z" in buckets, next(source)]) == "[[], False, 'ant']"


def test_membership_does_not_use_up_an_item():
    buckets = bucket(WORDS, initial)
    assert repr(["b" in buckets, list(buckets["b"])]) == "[True, ['bee', 'bat']]"
