import pytest

STAGES = ("new", "qualified", "proposal", "won", "lost")


def test_create_and_read_a_deal(api):
    other, contact = api.add_contact(), api.add_contact()
    body = {"title": "Ovens", "amount": 125_000, "contactId": other["id"]}
    deal = api.post(f"/contacts/{contact['id']}/deals", body).json(201)
    assert (deal["contactId"], deal["title"], deal["amount"], deal["stage"]) == (contact["id"], "Ovens", 125_000, "new")
    assert api.get(f"/deals/{deal['id']}").json() == deal
    assert api.get(f"/deals/{deal['id'] + 1}").status == 404
    assert api.post(f"/contacts/{contact['id'] + 1}/deals", body).status == 404


def test_amount_is_validated(api):
    contact = api.add_contact()
    path = f"/contacts/{contact['id']}/deals"
    for amount in (0, 1_000_000_000):
        assert api.add_deal(contact, amount=amount)["amount"] == amount
    assert api.post(path, {"title": "No amount"}).status == 400
    for amount in (-1, 1_000_000_001, 9.5, "100", True, None):
        assert api.post(path, api.deal_body(amount=amount)).status == 400, amount


def test_title_and_stage_are_validated(api):
    contact = api.add_contact()
    path = f"/contacts/{contact['id']}/deals"
    for stage in STAGES:
        assert api.add_deal(contact, stage=stage)["stage"] == stage
    assert api.post(path, {"amount": 100}).status == 400
    for fields in ({"title": " "}, {"title": 7}, {"stage": "closed"}, {"stage": None}):
        assert api.post(path, api.deal_body(**fields)).status == 400, fields


def test_list_shows_one_contacts_deals(api):
    contact, other = api.add_contact(), api.add_contact()
    api.add_deal(other)
    assert api.get(f"/contacts/{contact['id']}/deals").json()["items"] == []
    deals = [api.add_deal(contact, title=title) for title in ("b", "a")]
    assert api.get(f"/contacts/{contact['id']}/deals").json()["items"] == deals
    assert api.get(f"/contacts/{other['id'] + 1}/deals").status == 404


def test_list_filters_by_stage(api):
    contact = api.add_contact()
    path = f"/contacts/{contact['id']}/deals"
    api.add_deal(api.add_contact(), title="other", stage="won")
    for title, stage in (("a", "won"), ("b", "new"), ("c", "won")):
        api.add_deal(contact, title=title, stage=stage)
    assert api.listed(f"{path}?stage=won", "title") == ["a", "c"]
    assert api.listed(f"{path}?stage=lost", "title") == []
    assert api.get(f"{path}?stage=closed").status == 400


def test_update_changes_valid_fields_only(api):
    other = api.add_contact()
    deal = api.add_deal(api.add_contact())
    path = f"/deals/{deal['id']}"
    updated = {**deal, "amount": 0, "stage": "won"}
    assert api.patch(path, {"amount": 0, "stage": "won", "contactId": other["id"]}).json() == updated
    for fields in ({"amount": -1}, {"stage": "closed"}):
        assert api.patch(path, {"title": "Changed", **fields}).status == 400, fields
    assert api.get(path).json() == updated
    assert api.patch(f"/deals/{deal['id'] + 1}", {"stage": "won"}).status == 404


@pytest.mark.usefixtures("own_database")
def test_summary_totals_every_stage(api):
    stages = {stage: {"count": 0, "amount": 0} for stage in STAGES}
    assert api.get("/deals/summary").json() == {"count": 0, "amount": 0, "stages": stages}
    for amount, stage in ((100, "won"), (250, "won"), (40, "lost"), (0, "new")):
        api.add_deal(api.add_contact(), amount=amount, stage=stage)
    stages.update(won={"count": 2, "amount": 350}, lost={"count": 1, "amount": 40}, new={"count": 1, "amount": 0})
    assert api.get("/deals/summary").json() == {"count": 4, "amount": 390, "stages": stages}


def test_deleting_a_contact_deletes_its_deals(api):
    contact = api.add_contact()
    gone, kept = api.add_deal(contact), api.add_deal(api.add_contact())
    assert api.delete(f"/contacts/{contact['id']}").status == 204
    assert api.get(f"/deals/{gone['id']}").status == 404
    assert api.get(f"/deals/{kept['id']}").json() == kept
