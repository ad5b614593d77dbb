def assert_error(reply, status):
    message = reply.json(status)["error"]
    assert isinstance(message, str) and message
    assert reply.headers.get_content_type() == "application/json"


def test_a_body_must_be_a_json_object(api):
    for body in (b"", b'{"name": ', b"[]", b'"text"', b"null"):
        assert_error(api.post("/contacts", body), 400)
    created = api.post("/contacts", api.contact_body())
    assert (created.status, created.headers.get_content_type()) == (201, "application/json")


def test_unknown_routes_are_not_found(api):
    path = f"/contacts/{api.add_contact()['id']}"
    assert_error(api.get("/nowhere"), 404)
    assert_error(api.get(f"{path}/notes"), 404)
    assert_error(api.delete("/contacts"), 404)
    assert_error(api.post(path, api.contact_body()), 404)
    assert_error(api.send("PUT", path, api.contact_body()), 404)


def test_data_survives_a_restart(api):
    contact = api.add_contact()
    api.restart()
    assert api.get(f"/contacts/{contact['id']}").json() == contact
