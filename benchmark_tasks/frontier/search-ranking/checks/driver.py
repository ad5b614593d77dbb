from whoosh import fields, query, scoring
from whoosh.codec.whoosh3 import W3Codec
from whoosh.filedb.filestore import RamStorage

indexes, scored = {}, []


class CountingScorer(scoring.WeightScorer):
    def score(self, matcher):
        scored.append(1)
        return super().score(matcher)


class Counting(scoring.Frequency):
    def scorer(self, searcher, fieldname, text, qf=1):
        return CountingScorer(searcher.term_info(fieldname, text).max_weight())


def build(segments, deleted, blocklimit):
    index = RamStorage().create_index(fields.Schema(text=fields.TEXT(phrase=False)))
    for texts in segments:
        writer = index.writer(codec=W3Codec(blocklimit=blocklimit))
        for text in texts:
            writer.add_document(text=text)
        writer.commit(merge=False)
    writer = index.writer()
    for number in deleted:
        writer.delete_document(number)
    writer.commit(merge=False)
    return index


def as_query(kind, boost, *parts):
    if kind == "Term":
        return query.Term("text", parts[0], boost=boost)
    inner = [as_query(*part) for part in parts]
    if kind in ("And", "Or", "DisjunctionMax"):
        return getattr(query, kind)(inner, boost=boost)
    return getattr(query, kind)(*inner)


def index_for(corpus):
    if repr(corpus) not in indexes:
        indexes[repr(corpus)] = build(*corpus)
    return indexes[repr(corpus)]


def search(searcher, tree, limit, terms):
    results = searcher.search(as_query(*tree), limit=limit, terms=terms)
    return [len(results), [[hit.docnum, hit.score] for hit in results]]


def run(steps, corpus):
    with index_for(corpus).searcher(weighting=scoring.Frequency()) as searcher:
        return [search(searcher, *step) for step in steps]


def postings_scored(tree, corpus):
    scored.clear()
    with index_for(corpus).searcher(weighting=Counting()) as searcher:
        searcher.search(as_query(*tree), limit=3)
    return len(scored)
