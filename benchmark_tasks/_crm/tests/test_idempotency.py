import json

import pytest

pytestmark = pytest.mark.usefixtures("own_database")
KEY = {"Idempotency-Key": "key-1"}


def test_a_retry_gets_the_first_response(api):
    body = api.contact_body()
    first = api.post("/contacts", body, KEY).json(201)
    path = f"/contacts/{first['id']}"
    assert api.post("/contacts", body, KEY).json(201) == first
    assert api.patch(path, {"name": "Renamed"}).status == 200
    assert api.post("/contacts", body, KEY).json(201) == first
    assert api.delete(path).status == 204
    assert api.post("/contacts", body, KEY).json(201) == first
    assert api.listed("/contacts") == []


def test_each_key_creates_one_deal_however_its_body_is_laid_out(api):
    path, body = f"/contacts/{api.add_contact()['id']}/deals", api.deal_body()
    first = api.post(path, body, KEY).json(201)
    assert api.post(path, json.dumps(body, indent=2, sort_keys=True).encode(), KEY).json(201) == first
    others = [api.post(path, body, headers).json(201) for headers in ({"Idempotency-Key": "key-2"}, {}, {})]
    assert api.get(path).json()["items"] == [first, *others]


def test_a_key_cannot_be_reused_for_another_request(api):
    path, other_path = (f"/contacts/{api.add_contact()['id']}/deals" for _ in range(2))
    first = api.post(path, api.deal_body(), KEY).json(201)
    assert api.post(path, api.deal_body(amount=5), KEY).json(422)["error"]
    assert api.post(other_path, api.deal_body(), KEY).status == 422
    assert api.post("/contacts", api.contact_body(), KEY).status == 422
    assert api.post(path, api.deal_body(), KEY).json(201) == first
    assert (api.get("/deals/summary").json()["count"], api.get("/contacts").json()["total"]) == (1, 2)


def test_a_refused_request_leaves_its_key_free(api):
    holder = api.add_contact()
    body = api.contact_body(email=holder["email"])
    assert api.post("/contacts", api.contact_body(name=""), KEY).status == 400
    assert api.post("/contacts", body, KEY).status == 409
    assert api.delete(f"/contacts/{holder['id']}").status == 204
    created = api.post("/contacts", body, KEY).json(201)
    assert api.post("/contacts", body, KEY).json(201) == created


def test_keys_survive_a_restart(api):
    body = api.contact_body()
    first = api.post("/contacts", body, KEY).json(201)
    api.restart()
    assert api.post("/contacts", body, KEY).json(201) == first
