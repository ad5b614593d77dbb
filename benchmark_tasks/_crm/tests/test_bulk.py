import pytest

pytestmark = pytest.mark.usefixtures("own_database")


def send(api, *entries):
    return api.post("/contacts/bulk", {"contacts": entries})


def test_creates_every_contact_in_order(api):
    entries = api.contact_body(name="b", status="former"), {"name": "a", "email": "a@example.com"}
    items = send(api, *entries).json(201)["items"]
    assert [(item["name"], item["company"], item["status"]) for item in items] == [
        ("b", "Shop", "former"),
        ("a", None, "lead"),
    ]
    api.restart()
    assert api.get("/contacts").json()["items"] == items


def test_a_batch_has_1_to_100_entries(api):
    entries = [api.contact_body() for _ in range(101)]
    for body in ({}, {"contacts": []}, {"contacts": entries[0]}, {"contacts": entries}):
        assert api.post("/contacts/bulk", body).status == 400
    assert len(send(api, *entries[:100]).json(201)["items"]) == 100
    assert len(send(api, entries[100]).json(201)["items"]) == 1


def test_an_invalid_entry_rolls_the_batch_back(api):
    good = api.contact_body(name="good")
    for bad in (api.contact_body(name=""), api.contact_body(status="vip"), "text", None):
        assert send(api, good, bad).status == 400, bad
        assert api.listed("/contacts") == []
    assert send(api, good).status == 201


def test_a_stored_email_rolls_the_batch_back(api):
    api.add_contact(name="stored", email="taken@example.com")
    assert send(api, api.contact_body(), api.contact_body(email="TAKEN@example.com")).status == 409
    api.add_contact(name="later")
    assert api.listed("/contacts") == ["stored", "later"]


def test_an_email_repeated_in_the_batch_rolls_it_back(api):
    entries = [api.contact_body(email=f"{name}@example.com") for name in ("twice", "once", "Twice")]
    assert send(api, *entries).status == 409
    assert api.listed("/contacts") == []


def test_the_first_bad_entry_is_reported(api):
    taken = api.contact_body(email=api.add_contact()["email"])
    invalid, repeated = api.contact_body(name=""), api.contact_body()
    assert send(api, invalid, taken).json(400)["index"] == 0
    assert send(api, api.contact_body(), taken, invalid).json(409)["index"] == 1
    assert send(api, repeated, api.contact_body(), repeated).json(409)["index"] == 2
