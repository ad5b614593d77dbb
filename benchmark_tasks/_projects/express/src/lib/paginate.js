const MAX_SIZE = 50;

/** One page of `items`. Pages count from 1. */
export function paginate(items, { page = 1, size = 20 } = {}) {
  const limit = Math.min(Math.max(Number(size) || 20, 1), MAX_SIZE);
  const current = Math.max(Number(page) || 1, 1);
  const start = (current - 1) * limit;
  return {
    items: items.slice(start, start + limit),
    page: current,
    pages: Math.max(Math.ceil(items.length / limit), 1),
  };
}
