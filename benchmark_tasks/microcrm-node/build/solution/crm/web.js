// JSON over HTTP. A route is a function `(db, request) => [status, payload]`.
import { text } from "node:stream/consumers";

// An import statement would also load the HTTP client behind fetch, which doubles the time to start.
const http = process.getBuiltinModule("node:http");

// Longer numbers could lose precision.
export const NUMBER = "[0-9]{1,15}";

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
    this.payload = { error: message };
  }
}

export function requireObject(value) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new ApiError(400, "expected a JSON object");
  }
  return value;
}

function parse(body) {
  try {
    return JSON.parse(body);
  } catch {
    throw new ApiError(400, "the body is not valid JSON");
  }
}

async function dispatch(routes, db, incoming) {
  const body = await text(incoming);
  const url = new URL(incoming.url, "http://127.0.0.1");
  const request = {
    path: url.pathname,
    query: Object.fromEntries(url.searchParams),
    headers: incoming.headers,
    json: () => requireObject(parse(body)),
  };
  for (const [pattern, route] of Object.entries(routes)) {
    const match = `${incoming.method} ${request.path}`.match(`^${pattern.replace("{id}", `(${NUMBER})`)}$`);
    if (match) return route(db, { ...request, id: Number(match[1]) });
  }
  throw new ApiError(404, "no such route");
}

function failure(error) {
  if (error instanceof ApiError) return [error.status, error.payload];
  console.error(error);
  return [500, { error: "internal error" }];
}

export function createServer(routes, db) {
  return http.createServer(async (incoming, response) => {
    const [status, payload] = await dispatch(routes, db, incoming).catch(failure);
    response.statusCode = status;
    if (payload) response.setHeader("Content-Type", "application/json");
    response.end(payload && JSON.stringify(payload));
  });
}
