export function requireApiKey(key) {
  return (req, res, next) => {
    if (key && req.headers["x-stockroom-key"] === key) return next();
    res.status(401).json({ error: "A valid key is required" });
  };
}
