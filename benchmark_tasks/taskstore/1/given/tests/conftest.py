import json

import pytest


@pytest.fixture
def same():
    """Assert that two values are the same as JSON, which, unlike ==, tells False from 0 and cannot be overridden."""

    def compare(actual, expected):
        assert json.dumps(actual, sort_keys=True) == json.dumps(
            expected, sort_keys=True
        )

    return compare
