#!/usr/bin/env bats
# Limits that replies announce in their headers.

load helpers

# fits_announced_limit SERVICE: three windows' worth, with no --rate, and never refused.
fits_announced_limit() {
    start_server --service "$1" --limit 20 --delay 20
    urls 45 | exits 0 ratelim
    referee '.requests == 45 and .refused == 0'
}

@test "GitHub's headers" {
    fits_announced_limit github
}

@test "IETF draft 6" {
    fits_announced_limit ietf-06
}

@test "IETF draft 7" {
    fits_announced_limit ietf-07
}

@test "IETF draft 10" {
    fits_announced_limit ietf-10
}

@test "OpenAI's headers" {
    fits_announced_limit openai
}

@test "announced tokens bind as well as requests" {
    start_server --service openai --limit 1000 --tokens 1000 --delay 20
    urls 20 '?tokens=100' | exits 0 ratelim --cost tokens=100 --settle tokens=usage.total_tokens
    referee '.requests == 20 and .refused == 0'
}

@test "a nearly spent quota is not overrun" {
    start_server --service github --limit 5000 --spent 4995 --window 3600000 --delay 50
    urls 50 | exits 75 ratelim --max-wait 5s
    referee '.requests == 5 and .refused == 0'
    says quota
}

@test "the stricter of declared and announced wins" {
    start_server --service github --limit 12 --window 3600000
    urls 20 | exits 75 ratelim -r 5/h --max-wait 5s
    request_count 5
    urls 20 | exits 75 ratelim -r 2/100ms --max-wait 5s
    referee '.requests == 12 and .refused == 0'
}

@test "a slow reply's stale figure does not raise the quota" {
    start_server --service github --limit 10 --window 3600000
    { urls 1 && echo "$URL/slow?delay=500" && urls 20; } | exits 75 ratelim --max-wait 5s
    referee '.requests == 10 and .refused == 0'
}

@test "--reserve leaves part of the quota to others" {
    start_server --service github --limit 20 --window 3600000
    urls 30 | exits 75 ratelim --reserve 50% --max-wait 5s
    request_count 10
    urls 30 | exits 75 ratelim --reserve 3 --max-wait 5s
    request_count 17
}

@test "a spent resource holds only its own jobs" {
    start_server --service github --limit 100 --search-limit 2 --window 3600000
    { URL=$URL/search urls 6 && URL=$URL/repos urls 20; } | exits 75 ratelim -j 1 --max-wait 5s
    stats '.jobs.ok == 22 and .jobs.not_run == 4'
    referee '.requests == 22 and .refused == 0'
}

@test "what one run learned, status shows and the next run obeys" {
    start_server --service github --limit 4321 --spent 4318 --window 3600000
    urls 3 | exits 0 ratelim --id gh
    grep -q 4321 err
    exits 0 ratelim status --id gh
    grep -qE '4,?321' out
    urls 1 | exits 75 ratelim --id gh --max-wait 5s
    request_count 3
}
