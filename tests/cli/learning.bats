#!/usr/bin/env bats
# Finding a pace that nothing announces.

load helpers

@test "a pace is learned from bare 429s" {
    start_server --limit 50 --window 500
    urls 250 | exits 0 ratelim -v
    referee '.requests - .refused == 250 and .refused < 100'
    says 'pace|slow'
}

@test "nginx's bare 503 throttles a GET, and does not fail it" {
    start_server
    start_nginx
    URL=$NGINX_URL/limited urls 100 | exits 0 ratelim
    stats '.jobs.ok == 100 and .throttled > 0 and .throttled < 60'
}

@test "a secondary limit inside the declared one slows the run" {
    start_server --service github --limit 5000 --window 3600000 --secondary 40
    urls 100 | exits 0 ratelim -r 5000/hour
    referee '.requests - .refused == 100 and .refused > 0 and .refused < 70'
}
