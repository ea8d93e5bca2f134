// usage: node grants.js rate-limiter-flexible|bottleneck REDIS_URL CONCURRENCY SECONDS
// Prints the grants a second under a limit too high to bind. A refusal ends it with an error.
"use strict";
const Bottleneck = require("bottleneck");
const Redis = require("ioredis");
const { RateLimiterRedis } = require("rate-limiter-flexible");

const [library, url, concurrency, seconds] = process.argv.slice(2);
const QUOTA = 1e9;

// Each gives a function that takes one grant.
const libraries = {
  "rate-limiter-flexible"() {
    const storeClient = new Redis(url);
    const limiter = new RateLimiterRedis({ storeClient, points: QUOTA, duration: 60 });
    return () => limiter.consume("bench");
  },
  bottleneck() {
    const limiter = new Bottleneck({ datastore: "ioredis", clientOptions: url, reservoir: QUOTA });
    return () => limiter.schedule(async () => {});
  },
};

async function main() {
  const take = libraries[library]();
  await take(); // Connecting is not timed.
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  let grants = 0;
  async function takeUntilTimeIsUp() {
    while (elapsed() < Number(seconds)) {
      await take();
      grants++;
    }
  }
  await Promise.all(Array.from({ length: Number(concurrency) }, takeUntilTimeIsUp));
  process.stdout.write(`${Math.round(grants / elapsed())}\n`, () => process.exit());
}

main();
