// usage: node bottleneck_fetch.js LIST minTime|reservoir PER_SECOND [REDIS_URL]
// Fetches each URL once under Bottleneck, and prints each reply's status.
"use strict";
const Bottleneck = require("bottleneck");
const fs = require("node:fs");

const [list, mode, perSecond, redisUrl] = process.argv.slice(2);
const rate = Number(perSecond);
const urls = fs.readFileSync(list, "utf8").trim().split("\n");
const http = require(urls[0].startsWith("https:") ? "node:https" : "node:http");
const agent = new http.Agent({ keepAlive: true });

const limits = {
  minTime: { minTime: 1000 / rate },
  reservoir: { reservoir: rate, reservoirRefreshAmount: rate, reservoirRefreshInterval: 1000 },
};
const store = redisUrl ? { id: "bench", datastore: "ioredis", clientOptions: redisUrl } : {};
const limiter = new Bottleneck({ ...limits[mode], ...store });

function get(url) {
  return new Promise((resolve, reject) => {
    http
      .get(url, { agent }, (reply) => reply.resume().on("end", () => resolve(reply.statusCode)))
      .on("error", reject);
  });
}

// Bottleneck's refill timer does not keep the process alive.
setInterval(() => {}, 60_000);
Promise.all(urls.map((url) => limiter.schedule(get, url))).then((statuses) => {
  process.stdout.write(`${statuses.join("\n")}\n`, () => process.exit());
});
