def to_pounds(kilograms):
    return kilograms / 0.45359237
