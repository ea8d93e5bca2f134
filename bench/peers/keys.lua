-- usage: wrk --script keys.lua URL -- KEYS
-- Sends so many API keys in turn. The last line printed is: requests a second, p99 in ms, failures.

local requests, turn = {}, 0

function init(args)
    for key = 1, tonumber(args[1]) do
        requests[key] = wrk.format(nil, nil, {["X-Api-Key"] = "key-" .. key})
    end
end

function request()
    turn = turn % #requests + 1
    return requests[turn]
end

function done(summary, latency)
    local failures = 0
    for _, count in pairs(summary.errors) do
        failures = failures + count
    end
    print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, failures)
end
