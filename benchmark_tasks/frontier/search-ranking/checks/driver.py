from whoosh import fields, query, scoring, sorting
from whoosh.codec.whoosh3 import W3Codec
from whoosh.filedb.filestore import RamStorage
from whoosh.reading import SegmentReader

searchers, scored, read = {}, [], []
postings = SegmentReader.postings


def counted_postings(reader, fieldname, *arguments, **options):
    read.append(fieldname)
    return postings(reader, fieldname, *arguments, **options)


SegmentReader.postings = counted_postings


class CountingScorer(scoring.WeightScorer):
    def score(self, matcher):
        scored.append(1)
        return super().score(matcher)


class Counting(scoring.Frequency):
    def scorer(self, searcher, fieldname, text, qf=1):
        return CountingScorer(searcher.term_info(fieldname, text).max_weight())


def built(value):
    """A dict stands for a query."""
    if isinstance(value, dict):
        return getattr(query, value["kind"])(*built(value["parts"]), **value["settings"])
    return [built(item) for item in value] if isinstance(value, list) else value


def build(name, commits, blocklimit, counting):
    """Gives the number of each live document, by its sku."""
    schema = fields.Schema(
        sku=fields.ID(unique=True, stored=True),
        text=fields.TEXT,
        colour=fields.ID,
        brand=fields.ID(sortable=True),
        price=fields.NUMERIC(sortable=True),
        stock=fields.NUMERIC(bits=8, signed=False, sortable=True),
    )
    index = RamStorage().create_index(schema)
    searcher = index.searcher(weighting=Counting() if counting else scoring.Frequency())
    for commit in commits:
        writer = index.writer(codec=W3Codec(blocklimit=blocklimit))
        if "query" in commit:
            writer.delete_by_query(built(commit["query"]))
        for sku in commit.get("delete", []):
            writer.delete_by_term("sku", sku)
        for document in commit.get("update", []):
            writer.update_document(**document)
        for document in commit.get("add", []):
            writer.add_document(**document)
        writer.commit(merge=commit.get("merge", False), optimize=commit.get("optimize", False))
        searcher = searcher.refresh()
    searchers[name] = searcher
    return [[searcher.stored_fields(number)["sku"], number] for number in searcher.reader().all_doc_ids()]


def results_of(searcher, tree, options):
    for name in {"filter", "mask"} & set(options):
        options[name] = set(options[name]) if isinstance(options[name], list) else built(options[name])
    if "sortedby" in options:
        options["sortedby"] = [sorting.FieldFacet(name, reverse=reverse) for name, reverse in options["sortedby"]]
    return searcher.search(built(tree), **options)


def search(searcher, tree, options):
    results = results_of(searcher, tree, options)
    hits = list(results)
    if "groupedby" in options or "reverse" in options:
        hits = hits[: options["limit"]]
    outcome = {"count": len(results), "hits": [hit.docnum for hit in hits]}
    if "sortedby" in options:
        outcome["values"] = [[hit["brand"], hit["price"], hit["stock"]] for hit in hits[:5]]
    else:
        outcome["scores"] = [hit.score for hit in hits]
    if "groupedby" in options:
        outcome["groups"] = {str(value): sorted(numbers) for value, numbers in results.groups().items()}
    return outcome


def run(steps, name):
    return [search(searchers[name], *step) for step in steps]


def cost(tree, options, name):
    scored.clear()
    read.clear()
    hits = [hit.docnum for hit in results_of(searchers[name], tree, options)]
    return {"hits": hits, "scored": len(scored), "fields": read}
