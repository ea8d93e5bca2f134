#!/usr/bin/env bats
# A third party's limiter: express-rate-limit, in each of its header modes.

load helpers

is_never_refused() {
    export NODE_PATH=$BATS_TEST_DIRNAME/../../build/tests/express/node_modules
    if ! type node &>/dev/null || [[ ! -d $NODE_PATH/express-rate-limit ]]; then
        skip "needs node, and the npm packages that ./dev check installs"
    fi
    start_listener node "$BATS_TEST_DIRNAME/../express/server.js" "$1" 15 1000
    URL=http://127.0.0.1:$PORT urls 35 | exits 0 ratelim
    stats '.jobs.ok == 35 and .attempts == 35'
}

@test "X-RateLimit headers" {
    is_never_refused legacy
}

@test "draft 6" {
    is_never_refused draft-6
}

@test "draft 7" {
    is_never_refused draft-7
}

@test "draft 8" {
    is_never_refused draft-8
}
