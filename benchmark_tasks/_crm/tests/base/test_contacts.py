from urllib.parse import quote

import pytest


def test_create_returns_the_contact(api):
    body = {"name": " Café 東京 ", "email": "Front.Desk@example.com", "company": "Bakery", "status": "customer"}
    created = api.post("/contacts", body).json(201)
    assert {field: created[field] for field in body} == body
    assert type(created["id"]) is int
    assert api.add_contact()["id"] > created["id"]


def test_create_fills_in_defaults_and_ignores_other_fields(api):
    first = api.add_contact()
    body = {"name": "Plain", "email": "plain@example.com", "id": first["id"], "colour": "red"}
    created = api.post("/contacts", body).json(201)
    assert (created["company"], created["status"]) == (None, "lead")
    assert created["id"] != first["id"]
    assert "colour" not in created


def test_name_is_validated(api):
    api.add_contact(name="x")
    assert api.post("/contacts", {"email": "nameless@example.com"}).status == 400
    for name in ("", " \t", None, 7, ["x"]):
        assert api.post("/contacts", api.contact_body(name=name)).status == 400, name


def test_email_is_validated(api):
    api.add_contact(email="a+b@example")
    assert api.post("/contacts", {"name": "No email"}).status == 400
    for email in ("", "example.com", "@example.com", "a@", "a@b@example.com", "a b@example.com", None, 7):
        assert api.post("/contacts", api.contact_body(email=email)).status == 400, email


def test_company_and_status_are_validated(api):
    api.add_contact(company=None, status="former")
    for fields in ({"company": 7}, {"company": ["x"]}, {"status": "vip"}, {"status": None}, {"status": ["lead"]}):
        assert api.post("/contacts", api.contact_body(**fields)).status == 400, fields


def test_email_is_unique_ignoring_case(api):
    api.add_contact(email="sales@example.com")
    for email in ("sales@example.com", "SALES@Example.com"):
        assert api.post("/contacts", api.contact_body(email=email)).status == 409, email
    api.add_contact(email="sales2@example.com")


def test_read_finds_a_contact_by_id(api):
    first, second = api.add_contact(name="First"), api.add_contact(name="Second")
    assert api.get(f"/contacts/{first['id']}").json() == first
    assert api.get(f"/contacts/{second['id']}").json() == second
    assert api.get(f"/contacts/{second['id'] + 1}").status == 404
    assert api.get("/contacts/first").status == 404


@pytest.mark.usefixtures("own_database")
def test_list_is_in_id_order(api):
    empty = api.get("/contacts").json()
    assert (empty["items"], empty["total"]) == ([], 0)
    created = [api.add_contact(name=name, email=f"{name}@example.com") for name in ("c", "a", "b")]
    page = api.get("/contacts?colour=red").json()
    assert (page["items"], page["total"]) == (created, 3)


@pytest.mark.usefixtures("own_database")
def test_search_looks_in_name_and_email_ignoring_case(api):
    api.add_contact(name="Far North Depot")
    api.add_contact(name="South", company="North")
    api.add_contact(name="East", email="upnorth@example.com")
    assert api.listed("/contacts?q=nORth") == ["Far North Depot", "East"]
    assert api.listed("/contacts?q=north%20depot") == ["Far North Depot"]
    assert api.listed("/contacts?q=west") == []
    assert api.get("/contacts?q=north").json()["total"] == 2


@pytest.mark.usefixtures("own_database")
def test_search_takes_every_character_literally(api):
    names = {"%": "100% wool", "_": "back_office", "'": "the baker's", "\\": "in\\out", "*": "five*"}
    for name in names.values():
        api.add_contact(name=name)
    for character, name in names.items():
        assert api.listed(f"/contacts?q={quote(character)}") == [name]


@pytest.mark.usefixtures("own_database")
def test_list_is_paged(api):
    ids = [api.add_contact()["id"] for _ in range(22)]
    assert api.listed("/contacts", "id") == ids[:20]
    assert api.listed("/contacts?limit=100", "id") == ids
    assert api.listed("/contacts?limit=3&offset=4", "id") == ids[4:7]
    for offset in (20, 50):
        page = api.get(f"/contacts?offset={offset}").json()
        assert ([item["id"] for item in page["items"]], page["total"]) == (ids[offset:], 22)


def test_paging_parameters_are_validated(api):
    assert api.get("/contacts?limit=1&offset=0").status == 200
    for query in ("limit=0", "limit=101", "limit=ten", "limit=1.5", "offset=-1", "offset=2x"):
        assert api.get(f"/contacts?{query}").status == 400, query


def test_update_changes_only_the_fields_sent(api):
    contact, other = api.add_contact(status="customer"), api.add_contact()
    path = f"/contacts/{contact['id']}"
    assert api.patch(path, {}).json() == contact
    assert api.patch(path, {"name": "Renamed", "id": 999}).json() == {**contact, "name": "Renamed"}
    assert api.patch(path, {"company": None}).json() == {**contact, "name": "Renamed", "company": None}
    assert api.get(path).json() == {**contact, "name": "Renamed", "company": None}
    assert api.get(f"/contacts/{other['id']}").json() == other


def test_a_refused_update_changes_nothing(api):
    contact = api.add_contact()
    path = f"/contacts/{contact['id']}"
    for fields in ({"name": ""}, {"name": None}, {"email": "nowhere"}, {"status": "vip"}):
        assert api.patch(path, {"company": "Changed", **fields}).status == 400, fields
    assert api.patch(f"/contacts/{contact['id'] + 1}", {"name": "Nobody"}).status == 404
    assert api.get(path).json() == contact


def test_update_keeps_emails_unique(api):
    api.add_contact(email="taken@example.com")
    path = f"/contacts/{api.add_contact(email='own@example.com')['id']}"
    assert api.patch(path, {"email": "taken@example.com"}).status == 409
    assert api.patch(path, {"email": "own@example.com"}).json()["email"] == "own@example.com"
    assert api.patch(path, {"email": "new@example.com"}).json()["email"] == "new@example.com"
    api.add_contact(email="own@example.com")


def test_delete_frees_the_email_but_not_the_id(api):
    kept, gone = api.add_contact(), api.add_contact()
    path = f"/contacts/{gone['id']}"
    assert api.delete(path).status == 204
    assert api.get(path).status == 404
    assert api.delete(path).status == 404
    assert api.get(f"/contacts/{kept['id']}").json() == kept
    assert api.add_contact(email=gone["email"])["id"] > gone["id"]
