"""Validation. A rule is a pair: a test of a value, and the words for what passes it."""

import re

from .web import NUMBER, ApiError

TEXT = (lambda value: isinstance(value, str) and value.strip() != "", "a string that is not blank")
OPTIONAL_TEXT = (lambda value: value is None or isinstance(value, str), "a string or null")
EMAIL = (lambda value: isinstance(value, str) and re.fullmatch(r"[^@\s]+@[^@\s]+", value), "an email address")


def one_of(choices):
    return lambda value: value in choices, f"one of {', '.join(choices)}"


def integer(low, high):
    # isinstance() would let True and False through.
    return lambda value: type(value) is int and low <= value <= high, f"an integer from {low} to {high}"


def check(name, value, rule):
    accepts, description = rule
    if not accepts(value):
        raise ApiError(400, f"{name} must be {description}")
    return value


def all_fields(body, rules):
    return {name: check(name, body.get(name), rule) for name, rule in rules.items()}


def sent_fields(body, rules):
    return {name: check(name, body[name], rule) for name, rule in rules.items() if name in body}


def whole_number(name, text):
    if not re.fullmatch(NUMBER, text):
        raise ApiError(400, f"{name} must be a whole number")
    return int(text)
