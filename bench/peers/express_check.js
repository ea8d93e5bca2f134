// usage: node express_check.js PORT QUOTA-A-MINUTE [REDIS_URL]
// The /check of `ratelim serve --key-header X-Api-Key`, in Express with rate-limiter-flexible.
"use strict";
const { randomUUID } = require("node:crypto");
const express = require("express");
const Redis = require("ioredis");
const { RateLimiterMemory, RateLimiterRedis, RateLimiterRes } = require("rate-limiter-flexible");

const [port, quota, url] = process.argv.slice(2);
const limit = Number(quota);
const terms = { points: limit, duration: 60 };
const limiter = url
  ? new RateLimiterRedis({ ...terms, storeClient: new Redis(url) })
  : new RateLimiterMemory(terms);

function answer(response, allowed, result) {
  const now = Date.now();
  const reset = now + result.msBeforeNext;
  response.status(allowed ? 200 : 429).set({
    "X-RateLimit-Limit": limit,
    "X-RateLimit-Remaining": result.remainingPoints,
    "X-RateLimit-Reset": Math.ceil(reset / 1000),
  });
  response.json({
    allowed,
    limit,
    remaining: result.remainingPoints,
    reset_ms: reset,
    retry_after_ms: allowed ? 0 : result.msBeforeNext,
    time_ms: now,
    token: allowed ? randomUUID() : null,
  });
}

// Without the extras that a decision has no use for, so that the peer is at its best.
const app = express().disable("etag").disable("x-powered-by");
app.get("/check", (request, response, next) => {
  limiter.consume(request.get("X-Api-Key")).then(
    (result) => answer(response, true, result),
    (cause) => (cause instanceof RateLimiterRes ? answer(response, false, cause) : next(cause)),
  );
});
app.listen(Number(port), "127.0.0.1", () => console.error("listening"));
