#!/usr/bin/env bats
# The examples in the documentation, run against the test server and a private Redis.

load helpers

TOP=$BATS_TEST_DIRNAME/../..

# program NAME SCRIPT
program() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# The examples get no other PATH, so one that names a new program fails and does not run it.
make_programs() {
    local name
    mkdir bin
    for name in bash cat curl cut find gzip jq sh; do
        ln -s "$(type -P "$name")" bin
    done
    for name in gh git logger send-sms upload; do
        program "bin/$name" "echo $name \"\$@\" >>calls"
    done
    ln -s "$BATS_TEST_DIRNAME/examples/ratelim" bin
    program bin/generate-commands "echo 'upload generated'"
    program bin/make "gh api user"
    program nightly-sync.sh "curl -fsS $URL/nightly"
}

make_inputs() {
    urls 2 >urls.txt
    printf '%s/page\n' "$(host a)" "$(host b)" >pages.txt
    printf '7\tAda\n' >ids.tsv
    { echo id && seq 6; } >ids.csv
    printf 'email\nada@example.com\n' >export.csv
    printf 'owner,repo\nsome,thing\n' >repos.csv
    echo '{"id":1,"prompt":"Say \"hi\""}' >prompts.jsonl
    echo "{\"url\":\"$URL/chat\"}" >requests.jsonl
    echo '{"plan":{"credits":{"left":120,"cap":500},"renews_in":3600}}' >me.json
    echo "$URL/earlier" | ratelim -q -r 1/s --events events.jsonl >/dev/null
    touch 'a b.png'
    echo 'a b.png' >files.txt
    export GITHUB_TOKEN=github-secret API_KEY=api-secret MODEL=small number=555 user=alice
}

setup_test() {
    start_server --service github --limit 5000 --window 3600000
    start_redis
    make_programs
    make_inputs
}

# run_examples FILE...: each example succeeds, and so does each ratelim in it.
run_examples() {
    local script
    awk -v url="$URL" -v redis="$REDIS_URL" -f "$BATS_TEST_DIRNAME/examples/extract.awk" "$@"
    for script in example-*.sh; do
        cat "$script"
        : >statuses
        timeout "$TIME_LIMIT" env PATH="$PWD/bin" bash -euo pipefail "$script" \
            >example.out 2>example.err 3>&- || return
        equal "ratelim's exit status" "$(sort -u statuses)" 0 || return
    done
}

@test "the README's examples work" {
    run_examples "$TOP/README.md"
    requests '(to("/users/7") | length) == 1 and (to("/nightly") | length) == 1'
    grep -qx 'upload generated' calls
    equal "what cron fetched" "$(sort people.jsonl)" $'/1\n/2'
    redis_says ratelim: keys '*'
    grep -q '<svg' run.html
}

@test "the manual's examples work" {
    run_examples "$BUILD_DIR/man/ratelim.1"
    requests 'to("/contacts") | map(.body | fromjson) == [{email: "ada@example.com"}]'
    requests 'to("/me") != [] and to("/nightly") != [] and to("/chat") != []'
    for call in 'upload ./a b.png' 'send-sms 555' 'git fetch' 'gh api user'; do
        grep -qxF "$call" calls
    done
    equal "the saved file" "$(<out/6.json)" /people/6
}

@test "the recipes work" {
    run_examples "$TOP/docs/recipes.md"
    requests 'to("/repos/some/thing/issues")[0].headers.authorization == "Bearer github-secret"'
    requests 'to("/v1/chat/completions")[0].body | fromjson | .messages[0].content == "Say \"hi\""'
    holds '.[0] | .id == 1 and .status == "ok"' <answers.jsonl
    test -s issues/some/thing.json
    equal "the crawled pages" "$(cat pages/{a,b}.localhost/*.html)" $'/page\n/page'
    equal "what cron saved" "$(<people/6.json)" /people/6
    equal "what the timer fetched" "$(sort results.txt)" $'/1\n/2'
    equal "the shards together" "$(sort {1,2}.jsonl)" "$(seq -f /items/%g 6)"
}

@test "the translations from other tools work" {
    run_examples "$TOP/docs/coming-from.md"
    equal "the calls" "$(<calls)" $'upload ./a b.png\nupload a b.png'
    equal "the output" "$(<example.out)" $'/1\n/2'
}

@test "an example that hides a failure is caught" {
    printf '%s\n' '```' 'ratelim try --no-such-option || echo later' '```' >page.md
    exits 1 run_examples page.md
    says "exit status is '2'"
}
