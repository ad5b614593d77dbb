"""Answers each correlated subquery once, for every value that its outer columns can have, and looks the answers up."""

from sqlglot import exp
from sqlglot.helper import name_sequence
from sqlglot.optimizer.scope import find_all_in_scope


def decorrelate(expression):
    fresh = name_sequence("_d_")
    for cte in list(expression.find_all(exp.CTE)):
        if free_columns(cte.this):
            for table in [table for table in expression.find_all(exp.Table) if table.name == cte.alias]:
                table.replace(cte.this.subquery(table.alias_or_name))
            holder = cte.parent
            (cte if holder.expressions[1:] else holder).pop()

    # Outermost first, so that all the outer columns belong to the query just around it
    while query := next(filter(free_columns, expression.find_all(exp.Select, exp.SetOperation)), None):
        look_up(query, fresh)
    return expression


def sources(select):
    return [part.this for part in (select.args.get("from"), *(select.args.get("joins") or [])) if part]


def free_columns(query):
    def is_bound(column):
        node = column
        while node is not query:
            select = node.parent
            if isinstance(select, exp.Select):
                in_source = any(is_under(column, source) for source in sources(select))
                if not in_source and column.table in [source.alias_or_name for source in sources(select)]:
                    return True
            node = select
        return False

    return [column for column in query.find_all(exp.Column) if column.table and not is_bound(column)]


def is_under(node, ancestor):
    return node is ancestor or (node.parent is not None and is_under(node.parent, ancestor))


def call(name, *arguments):
    return exp.Anonymous(this=name, expressions=list(arguments))


def key_of(columns):
    """A text that is never NULL."""
    return call("PRINTF", exp.Literal.string("k" + "%s_" * len(columns)), *(call("QUOTE", c.copy()) for c in columns))


def look_up(query, fresh):
    outer = {fresh(): column.copy() for column in dict.fromkeys(free_columns(query))}
    named = {source.alias_or_name: source for source in sources(query.parent_select)}
    values = [
        exp.select(column.as_(key)).from_(named[column.table].copy()).union(exp.select(exp.null())).subquery(fresh())
        for key, column in outer.items()
    ]
    domain = exp.select(*outer).from_(values[0])
    domain.set("joins", [exp.Join(this=each, kind="CROSS") for each in values[1:]])

    holder, value = query.parent, exp.column(query.named_selects[0], quoted=True)
    answers = Spreader(outer, domain, fresh).spread(query.copy()).subquery(fresh())
    wanted, key = key_of(outer.values()), key_of([exp.column(name) for name in outer])
    if isinstance(holder, exp.Exists):
        holder.replace(exp.paren(wanted.isin(query=exp.select(key).from_(answers))))
    elif isinstance(holder.parent, exp.In) and holder.arg_key == "query":
        holder.parent.set("this", exp.Tuple(expressions=[wanted, holder.parent.this]))
        holder.set("this", exp.select(key, value).from_(answers))
    else:
        table = exp.select(call("JSON_GROUP_OBJECT", key, value)).from_(answers).subquery()
        found = call("JSON_EXTRACT", table, call("PRINTF", exp.Literal.string("$.%s"), wanted))
        holder.replace(found.as_(holder.alias, quoted=True) if holder.alias else found)


def totals(select):
    return [
        function
        for function in find_all_in_scope(select, exp.AggFunc)
        if function.parent_select is select
        and not (isinstance(function.parent, exp.Window) and function.arg_key == "this")
        and not (isinstance(function, (exp.Min, exp.Max)) and function.expressions)
    ]


class Spreader:
    """Makes a query give its rows for each row of the domain, followed by that row."""

    def __init__(self, outer, domain, fresh):
        self.outer, self.domain, self.fresh = outer, domain, fresh

    def keys(self, table=None):
        return [exp.column(name, table) for name in self.outer]

    def spread(self, query):
        order, limit, offset = (query.args.pop(clause, None) for clause in ("order", "limit", "offset"))
        names, terms = query.named_selects, order.expressions if order and limit else []
        for term in terms:
            name = names[term.this.to_py() - 1] if term.this.is_int else term.this.name
            if not term.this.is_int and (not isinstance(term.this, exp.Column) or term.this.table):
                query.append("expressions", term.this.as_(name := self.fresh()))
            term.set("this", exp.column(name, quoted=True))

        if isinstance(query, exp.SetOperation):
            query.set("this", self.spread(query.left))
            query.set("expression", self.spread(query.right))
        else:
            self.spread_select(query)
        if not limit:
            return query

        columns = [*(exp.column(name, quoted=True) for name in names), *self.keys()]
        place = exp.Window(this=exp.RowNumber(), partition_by=self.keys(), over="OVER")
        place.set("order", exp.Order(expressions=terms) if terms else None)
        numbered = exp.select(*columns, place.as_("_place")).from_(query.subquery(self.fresh())).copy()
        taken = exp.paren(exp.column("_place") - (offset.expression if offset else 0)).between(1, limit.expression)
        return exp.select(*columns).from_(numbered.subquery(self.fresh())).where(taken)

    def spread_select(self, select):
        if totals(select) and not select.args.get("group"):
            self.group_totals(select)

        alias = self.fresh()
        for source in sources(select):
            if isinstance(source, exp.Subquery) and free_columns(source.this):
                source.set("this", self.spread(source.this))
                same = exp.and_(
                    *(exp.Is(this=exp.column(key.name, source.alias), expression=key) for key in self.keys(alias))
                )
                if source.parent.args.get("side"):
                    source.parent.on(same, copy=False)
                else:
                    select.where(same, copy=False)

        names = {column: name for name, column in self.outer.items()}
        for column in free_columns(select):
            if column in names:
                column.replace(exp.column(names[column], alias))
        first = [exp.Join(this=source, kind="CROSS") for source in sources(select)[:1]]
        select.set("joins", first + (select.args.get("joins") or []))
        select.set("from", exp.From(this=self.domain.subquery(alias)))

        for window in list(select.find_all(exp.Window)):
            if window.parent_select is select:
                window.set("partition_by", [*self.keys(alias), *(window.args.get("partition_by") or [])])
        if select.args.get("group"):
            select.group_by(*self.keys(alias), copy=False)
        select.select(*(key.as_(key.name) for key in self.keys(alias)), copy=False)

    def group_totals(self, select):
        """Totals have a row even where there is nothing to total, which a group has not."""
        alias, grouped = self.fresh(), exp.Select().group_by(exp.null())
        functions = totals(select)
        for clause in ("from", "joins", "where"):
            grouped.set(clause, select.args.pop(clause, None))
        for function in functions:
            grouped.append("expressions", function.as_(name := self.fresh()))
            column = exp.column(name, alias)
            function.replace(
                call("IFNULL", column, exp.Literal.number(0)) if isinstance(function, exp.Count) else column
            )
        select.set("from", exp.From(this=exp.select("1").subquery(self.fresh())))
        select.set("joins", [exp.Join(this=grouped.subquery(alias), side="LEFT", on=exp.true())])
        if having := select.args.pop("having", None):
            select.where(having.this, copy=False)
