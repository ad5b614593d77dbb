from double import double


def test_two():
    assert str(double(2)) == "4"


def test_three():
    assert str(double(3)) == "6"
