from itertools import count


class Bits:
    """Fields in one long number, the first at the low end."""

    def __init__(self, number=0):
        self.number, self.length = number, 0

    def put(self, field, width):
        self.number |= field << self.length
        self.length += width

    def take(self, width):
        self.number, field = divmod(self.number, 1 << width)
        return field

    def put_unary(self, number):
        self.put((1 << number) - 1, number + 1)

    def take_unary(self):
        return next(number for number in count() if not self.take(1))

    def put_near(self, number, guess, width):
        """Short if the guess is out by less than `width` bits."""
        difference = 2 * (number - guess) if number >= guess else 2 * (guess - number) - 1
        self.put_unary(difference >> width)
        self.put(difference % (1 << width), width)

    def take_near(self, guess, width):
        half, below = divmod(self.take_unary() << width | self.take(width), 2)
        return guess - half - 1 if below else guess + half
