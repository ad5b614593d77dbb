"""A matching engine for one instrument."""

import copy
from dataclasses import dataclass


@dataclass
class Order:
    id: int
    owner: str
    side: str
    qty: int
    price: int | None = None
    tif: str = "gtc"
    show: int | None = None
    post: bool = False
    stp: str = "new"
    group: str | None = None
    stop: int | None = None
    peg: int | None = None
    at: int | None = None
    """Its price in the book, while it is there."""
    visible: int = 0
    time: int = 0

    @property
    def sign(self):
        return 1 if self.side == "buy" else -1

    def reaches(self, price):
        return self.price is None or self.sign * (self.price - price) >= 0

    def refill(self):
        self.visible = min(self.show or self.qty, self.qty)


class Exchange:
    def __init__(self, last, band):
        self.last, self.anchor, self.band = last, last, band
        self.live, self.queue, self.events = {}, [], []
        self.in_auction, self.clock = False, 0

    def handle(self, command):
        self.events, self.anchor = [], self.last
        arguments = {key: value for key, value in command.items() if key != "op"}
        if getattr(self, f"_on_{command['op']}")(**arguments) == "rejected":
            return [["rejected"]]
        self._settle()
        return self.events

    def _on_new(self, **keys):
        order = self.live[keys["id"]] = Order(**keys)
        if order.stop is not None:
            self._fire([order])
        elif order.peg is None:
            self._enter(order)

    def _on_cancel(self, id):
        return self._cancel(self.live[id], "user") if id in self.live else "rejected"

    def _on_amend(self, id, qty, price):
        order = self.live.get(id)
        if not order or order.at is None or order.peg is not None:
            return "rejected"
        if price == order.price and qty <= order.qty:
            return self._reduce(order, order.qty - qty)
        order.qty, order.price, order.at = qty, price, None
        return self._enter(order)

    def _on_book(self):
        sides = ([[order.id, order.at, order.visible] for order in self._book(sign)] for sign in (1, -1))
        self.events.append(["book", *sides])

    def _on_halt(self):
        if self.in_auction:
            return "rejected"
        self.in_auction = True
        return self.events.append(["halted"])

    def _on_uncross(self):
        if not self.in_auction:
            return "rejected"
        price = min((order.at for order in self._book(1) + self._book(-1)), key=self._auction_rank, default=None)
        traded = []
        while len(pair := [book[0] for sign in (1, -1) if (book := self._book(sign)) and book[0].reaches(price)]) == 2:
            self._trade(*pair, price, min(order.qty for order in pair))
            traded += pair
        for order in traded:
            order.refill()
            self._cancel_group(order)
        self.in_auction, self.anchor = False, self.last
        return self.events.append(["resumed"])

    def _auction_rank(self, price):
        demand, supply = (sum(order.qty for order in self._book(sign) if order.reaches(price)) for sign in (1, -1))
        return -min(demand, supply), abs(demand - supply), abs(price - self.last), price

    def _book(self, sign):
        orders = (order for order in self.live.values() if order.sign == sign and order.at is not None)
        return sorted(orders, key=lambda order: (-sign * order.at, order.time))

    def _first_in_reach(self, order):
        book = self._book(-order.sign)
        return book[0] if book and order.reaches(book[0].at) else None

    def _enter(self, order):
        if not self.in_auction:
            if order.post and self._first_in_reach(order):
                return self._cancel(order, "post")
            if order.tif == "fok" and not self._would_fill(order):
                return self._cancel(order, "fok")
        reason = "auction" if self.in_auction else "unfilled"
        self._match(order)
        if order.id not in self.live:
            return None
        if order.price is not None and order.tif == "gtc":
            return self._rest(order, order.price)
        return self._cancel(order, reason)

    def _would_fill(self, order):
        trial = copy.copy(self)
        trial.live, trial.queue, trial.events = {id: copy.copy(each) for id, each in self.live.items()}, [], []
        trial._match(trial.live[order.id])
        return sum(event[4] for event in trial.events if event[0] == "trade") == order.qty

    def _match(self, order):
        while order.id in self.live and not self.in_auction and (resting := self._first_in_reach(order)):
            if resting.owner == order.owner:
                self._prevent_self_trade(order, resting)
            elif abs(resting.at - self.anchor) > self.band:
                self._on_halt()
            else:
                pair, qty = (order, resting)[:: order.sign], min(order.qty, resting.visible)
                resting.visible -= qty
                self._trade(*pair, resting.at, qty)
                if not resting.visible:
                    self._rest(resting, resting.at)
                for each in pair:
                    self._cancel_group(each)

    def _prevent_self_trade(self, order, resting):
        if order.stp != "both":
            self._cancel(order if order.stp == "new" else resting, "self")
            return
        by = min(order.qty, resting.qty)
        for each in (resting, order):
            self._reduce(each, by)
            self.events.append(["reduced", each.id, by])

    def _trade(self, buy, sell, price, qty):
        self.events.append(["trade", buy.id, sell.id, price, qty])
        self._reduce(buy, qty)
        self._reduce(sell, qty)
        self.last = price
        self._fire(self.live.values())

    def _fire(self, orders):
        for order in orders:
            if order.stop is not None and order.sign * (self.last - order.stop) >= 0:
                order.stop = None
                self.queue.append(order.id)

    def _reduce(self, order, by):
        order.qty -= by
        order.visible = min(order.visible, order.qty)
        if not order.qty:
            del self.live[order.id]

    def _rest(self, order, price):
        self.clock += 1
        order.at, order.time = price, self.clock
        order.refill()

    def _cancel(self, order, reason):
        self.events.append(["cancelled", order.id, order.qty, reason])
        del self.live[order.id]

    def _cancel_group(self, order):
        for other in list(self.live.values()):
            if other is not order and order.group and (other.owner, other.group) == (order.owner, order.group):
                self._cancel(other, "group")

    def _settle(self):
        self._reprice()
        while self.queue and not self.in_auction:
            if order := self.live.get(self.queue.pop(0)):
                self.events.append(["triggered", order.id])
                self._enter(order)
                self._reprice()

    def _reprice(self):
        for order in (order for order in self.live.values() if order.peg is not None):
            best = next((each.at for each in self._book(order.sign) if each.peg is None), None)
            if best is None or self.in_auction:
                order.at = None
                continue
            price = best - order.sign * order.peg
            price = price if order.reaches(price) else order.price
            if price != order.at:
                self._rest(order, price)
