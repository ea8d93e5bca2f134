#!/usr/bin/env bats
# State that an earlier build wrote. tests/kept/state-1 was made by these commands, each with
# `--state-dir state-1`:
#
#     ratelim try --id plain -r 10/3650d --cost 3
#     ratelim try --id keyed -r 10/3650d --total-rate 12/3650d --key ann --cost 4
#     ratelim try --id keyed -r 10/3650d --total-rate 12/3650d --key bob --cost 7
#
# It expires a day after those starts stop counting, in January 2037.

load helpers

setup_test() {
    cp -r "$BATS_TEST_DIRNAME/../kept/state-1" state
    chmod -R u+w state
    export RATELIM_STATE_DIR=$PWD/state
}

@test "state of format 1 keeps its limit and what was spent" {
    exits 0 ratelim status --id plain --json
    answer '.limit == 10 and .remaining == 7'
    exits 0 ratelim try --id plain --cost 7
    exits 75 ratelim try --id plain
    answer '.time_ms + .retry_after_ms | . / 1000 | todate | startswith("2037-01-01")'
}

@test "state of format 1 keeps each key, and their total" {
    exits 0 ratelim status --id keyed --key ann --json
    answer '[.limits[] | [.limit, .remaining]] | sort == [[10, 6], [12, 1]]'
    exits 0 ratelim status --id keyed --key bob --json
    answer '[.limits[] | [.limit, .remaining]] | sort == [[10, 3], [12, 1]]'
    exits 0 ratelim try --id keyed --key ann
    exits 75 ratelim try --id keyed --key bob
}
