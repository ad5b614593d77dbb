export function loadConfig(env) {
  return {
    port: Number(env.STOCKROOM_PORT ?? 4310),
    apiKey: env.STOCKROOM_WRITE_KEY ?? null,
    rateLimit: { windowMs: 30_000, max: Number(env.STOCKROOM_BURST ?? 45) },
  };
}
