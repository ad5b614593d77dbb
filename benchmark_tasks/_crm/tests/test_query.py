import pytest

pytestmark = pytest.mark.usefixtures("own_database")


def test_filters_by_one_status_or_several(api):
    for name, status in (("a", "former"), ("b", "lead"), ("c", "customer"), ("d", "lead")):
        api.add_contact(name=name, status=status)
    assert api.listed("/contacts?status=lead") == ["b", "d"]
    assert api.listed("/contacts?status=customer,former") == ["a", "c"]


def test_filters_by_whole_company_ignoring_case(api):
    for name, company in (("a", "Mill"), ("b", "Mill Two"), ("c", None), ("d", "MILL")):
        api.add_contact(name=name, company=company)
    assert api.listed("/contacts?company=mill") == ["a", "d"]
    assert api.listed("/contacts?company=m_ll") == []


def test_filters_by_deal_stage_without_repeats(api):
    for name, stages in (("a", ["won", "won"]), ("b", ["lost"]), ("c", []), ("d", ["new", "won"])):
        contact = api.add_contact(name=name)
        for stage in stages:
            api.add_deal(contact, stage=stage)
    assert api.listed("/contacts?dealStage=won") == ["a", "d"]
    assert api.get("/contacts?dealStage=won").json()["total"] == 2


def test_filters_combine_before_paging(api):
    match = {"name": "north", "company": "Mill", "status": "customer"}
    api.add_contact(**match)
    for miss in ({"name": "south"}, {"company": "Farm"}, {"status": "lead"}):
        api.add_deal(api.add_contact(**{**match, **miss}), stage="won")
    ids = [api.add_deal(api.add_contact(**match), stage="won")["contactId"] for _ in range(3)]
    page = api.get("/contacts?q=north&company=Mill&status=customer,former&dealStage=won&limit=1&offset=1").json()
    assert ([item["id"] for item in page["items"]], page["total"]) == ([ids[1]], 3)


def test_sorts_by_name_or_id_before_paging(api):
    for name in ("b", "C", "a", "B"):
        api.add_contact(name=name)
    assert api.listed("/contacts?sort=name") == ["a", "b", "B", "C"]
    assert api.listed("/contacts?sort=-name") == ["C", "b", "B", "a"]
    assert api.listed("/contacts?sort=name&limit=2") == ["a", "b"]
    assert api.listed("/contacts?sort=id") == ["b", "C", "a", "B"]
    assert api.listed("/contacts?sort=-id") == ["B", "a", "C", "b"]


def test_sorts_missing_companies_last(api):
    for name, company in (("a", None), ("b", "Mill"), ("c", "farm"), ("d", None), ("e", "mill")):
        api.add_contact(name=name, company=company)
    assert api.listed("/contacts?sort=company") == ["c", "b", "e", "a", "d"]
    assert api.listed("/contacts?sort=-company") == ["b", "e", "c", "a", "d"]


def test_has_more_tells_whether_matches_remain(api):
    for name in ("north", "north", "south", "south"):
        api.add_contact(name=name)
    for query in ("limit=3", "limit=1&offset=2", "q=north&limit=1"):
        assert api.get(f"/contacts?{query}").json()["hasMore"] is True, query
    for query in ("limit=4", "limit=2&offset=2", "offset=9", "q=north&limit=2", "q=west"):
        assert api.get(f"/contacts?{query}").json()["hasMore"] is False, query


def test_unknown_values_are_refused(api):
    assert api.get("/contacts?status=lead&dealStage=new&sort=-name").status == 200
    for query in ("status=vip", "status=lead,vip", "dealStage=closed", "sort=email", "sort=--name", "sort=name%20desc"):
        assert api.get(f"/contacts?{query}").status == 400, query
