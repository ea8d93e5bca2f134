// usage: node server.js MODE LIMIT WINDOW_MS
// express-rate-limit on a free loopback port, which it prints. MODE is "legacy" or a draft's name.
"use strict";
const express = require("express");
const { rateLimit } = require("express-rate-limit");

const [mode, limit, windowMs] = process.argv.slice(2);
const app = express();
app.use(
  rateLimit({
    limit: Number(limit),
    windowMs: Number(windowMs),
    legacyHeaders: mode === "legacy",
    standardHeaders: mode !== "legacy" && mode,
  }),
);
app.use((request, response) => response.send(`${request.path}\n`));

const server = app.listen(0, "127.0.0.1", () => console.log(server.address().port));
setTimeout(() => process.exit(), 120_000);
