/** Lets each address make `max` requests in a window that starts with its first one. */
export function rateLimit({ windowMs, max }, now = Date.now) {
  const windows = new Map();
  return (req, res, next) => {
    let window = windows.get(req.ip);
    if (!window || now() - window.start >= windowMs) {
      window = { start: now(), count: 0 };
      windows.set(req.ip, window);
    }
    window.count += 1;
    if (window.count <= max) return next();
    res.status(429).json({ error: "Too many requests" });
  };
}
