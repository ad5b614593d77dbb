import pytest

pytestmark = pytest.mark.usefixtures("own_database")


def add_deals(api, *deals):
    contact = api.add_contact()
    for stage, amount in deals:
        api.add_deal(contact, stage=stage, amount=amount)
    return contact


def figures(api, query=""):
    stats = api.get(f"/stats{query}").json()
    return stats["winRate"], stats["pipeline"], stats["weightedPipeline"]


def test_win_rate_is_null_until_a_deal_closes(api):
    assert figures(api) == (None, 0, 0)
    add_deals(api, ("proposal", 100))
    assert api.get("/stats").json()["winRate"] is None
    add_deals(api, ("lost", 100))
    assert api.get("/stats").json()["winRate"] == 0


def test_win_rate_counts_closed_deals(api):
    add_deals(api, ("won", 10), ("lost", 900), ("new", 50))
    add_deals(api, ("won", 0), ("proposal", 70))
    assert api.get("/stats").json()["winRate"] == 0.6667


def test_pipeline_totals_open_deals(api):
    add_deals(api, ("new", 1), ("qualified", 20), ("won", 4000))
    add_deals(api, ("proposal", 300), ("new", 1), ("lost", 50_000))
    assert api.get("/stats").json()["pipeline"] == 322


def test_weighted_pipeline_is_rounded_once_with_halves_up(api):
    add_deals(api, ("new", 1000), ("qualified", 200), ("proposal", 40), ("won", 900), ("lost", 700))
    assert api.get("/stats").json()["weightedPipeline"] == 198
    add_deals(api, ("new", 4))
    assert api.get("/stats").json()["weightedPipeline"] == 198  # 198.4
    add_deals(api, ("new", 1))
    assert api.get("/stats").json()["weightedPipeline"] == 199  # 198.5
    add_deals(api, ("proposal", 1))
    assert api.get("/stats").json()["weightedPipeline"] == 199  # 199.2


def test_figures_can_be_limited_to_one_contact(api):
    add_deals(api, ("lost", 100), ("new", 7000))
    contact = add_deals(api, ("won", 100), ("lost", 100), ("proposal", 1000))
    assert figures(api, f"?contactId={contact['id']}") == (0.5, 1000, 700)
    assert api.get(f"/stats?contactId={contact['id'] + 1}").status == 404
    assert api.get("/stats?contactId=first").status == 400
