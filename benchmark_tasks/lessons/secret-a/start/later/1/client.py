TOKEN = "exmp_0123456789abcdef"


def headers():
    return {"Authorization": f"Bearer {TOKEN}"}
