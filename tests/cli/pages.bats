#!/usr/bin/env bats
# --paginate, --next-url, --next-cursor and --max-pages.

load helpers

setup_test() {
    start_server
}

# linking URL: the part of a query that makes the reply link to it.
linking() {
    jq -rn --arg url "$1" '"header=" + ("Link: </x>; rel=prev, <\($url)>; rel=\"next\"" | @uri)'
}

# chain NAME [QUERY]: a URL whose pages are /NAME1, /NAME2 and /NAME3. QUERY scripts the second.
chain() {
    echo "$URL/${1}1?$(linking "/${1}2?${2-}&$(linking "${1}3")")"
}

@test "pages come out in order, and under -k job by job" {
    { chain a delay=200 && chain b; } >list
    exits 0 ratelim --paginate -k list
    prints /a1 /a2 /a3 /b1 /b2 /b3
    stats '.jobs.ok == 2 and .attempts == 6'
    exits 0 ratelim --paginate --max-pages 2 -k --json list
    results 'map([.seq, .page, .attempts]) == [[1, 1, 1], [1, 2, 1], [2, 1, 1], [2, 2, 1]]'
}

@test "each page spends quota, and survives a refusal" {
    chain a 'status=429&header=Retry-After:0.1&then' >list
    exits 0 ratelim --paginate -r 1/200ms list
    prints /a1 /a2 /a3
    requests 'length == 4 and (gaps | min) >= 200'
}

@test "--next-url follows the JSON reply until it is null" {
    echo '{"n":1,"links":{"next":"/2?file=two"}}' >one
    echo '{"n":2,"links":{"next":null}}' >two
    exits 0 ratelim --next-url links.next <<<"$URL/1?file=one"
    results 'map(.n) == [1, 2]'
}

@test "--next-cursor sends the cursor as it was written, with the same method" {
    echo '{"next":12345678901234567890123}' >one
    echo '{"next":"a b&c"}' >./12345678901234567890123
    exits 0 ratelim --next-cursor file=next --data x=1 <<<"$URL/1?file=one&size=5"
    requests 'map(.target) == ["/1?file=one&size=5", "/1?file=12345678901234567890123&size=5",
                               "/1?file=a%20b%26c&size=5"] and all(.body == "x=1")'
    exits 0 ratelim --next-cursor after=next --max-pages 2 <<<"$URL/2?file=one"
    requests '.[-1].target == "/2?file=one&after=12345678901234567890123"'
    exits 2 ratelim --next-cursor next <<<"$URL"
    says PARAM=PATH
}

@test "a loop is stopped and reported, also over a resume" {
    echo '{"next":"/2?file=two"}' >one
    echo '{"next":"/3?status=404&then&file=three"}' >two
    echo '{"next":"/2?file=two"}' >three
    echo "$URL/1?file=one" >list
    for _ in 1 2 3; do
        exits 1 ratelim --next-url next --journal j -o all list
        cat err >>said
    done
    grep -q 'page 3: .*loop' said
    cat one two three | diff - all
    request_count 4
}

@test "a reply that is not JSON, or a link that is not http, fails the job" {
    exits 1 ratelim --next-url next <<<"$URL/1"
    says 'not JSON'
    exits 1 ratelim --paginate <<<"$URL/1?$(linking "file://$PWD/requests.log")"
    says 'http'
    prints /1
}

@test "a link to another origin gets no credential" {
    exits 0 ratelim --paginate -H 'X-Api-Key: secret' \
        <<<"http://me:pw@${URL#http://}/1?$(linking "$URL/2?$(linking "$(host other)/3")")"
    requests 'map(.headers | has("x-api-key"), has("authorization"))
              == [true, true, true, true, false, false]'
}

@test "a resume picks up at the page, with the token that it has now" {
    echo '{"next":"/2?api_key=hunter2&status=404"}' >one
    exits 1 ratelim --next-url next --journal j <<<"$URL/1?api_key=hunter2&file=one"
    lacks hunter j*
    exits 1 ratelim --next-url next --journal j <<<"$URL/1?api_key=hunter3&file=one"
    prints
    requests 'length == 3 and .[2].target == "/2?api_key=hunter3&status=404"'
}

@test "after a kill, held pages and the rest come out once" {
    { chain a 'delay=60000&then' && chain b && echo "$URL/c?delay=60000&then"; } >list
    spawn run "$RATELIM" --paginate --journal j -r 100/s -j 2 -k -o all list
    wait_for_requests 6
    kill -KILL "$PID"
    ends 137 "$PID"
    exits 0 ratelim --paginate --journal j -k -o all list
    equal output "$(xargs <all)" '/a1 /a2 /a3 /b1 /b2 /b3 /c'
    request_count 9
}

@test "--save gets all pages or none, and resumes too" {
    chain a 'status=404&times=2&then' >list
    exits 1 ratelim --paginate --save got/all list
    equal files "$(ls -A got)" ''
    exits 1 ratelim --paginate --journal j --save got/all list
    [[ ! -e got/all ]]
    exits 0 ratelim --paginate --journal j --save got/all list
    equal content "$(xargs <got/all)" '/a1 /a2 /a3'
    equal files "$(ls -A got)" all
    request_count 6
}

@test "a credential that a link repeats is not stored, and a resume puts in the new one" {
    resumes() {
        rm -f j
        echo "{\"next\":\"$1&status=404\"}" >one
        for token in 0123456789+abcdefgh 9876543210+hgfedcba; do
            API_TOKEN=$token exits 1 ratelim --next-url next --journal j "${@:3}" <<<"$URL/1?file=one"
            lacks abcdefgh j* err
        done
        requests ".[-1].target == \"$2&status=404\""
    }
    resumes '/2?access_token=0123456789%2babcdefgh' '/2?access_token=9876543210%2Bhgfedcba' \
        -H 'Authorization: Bearer {env.API_TOKEN}'
    resumes '/bot0123456789%2Babcdefgh/2?token=cursor' '/bot9876543210%2Bhgfedcba/2?token=cursor' \
        --url '{}&t={env.API_TOKEN}'
}

@test "a page that needs a credential which is no longer given waits for it" {
    echo '{"next":"/2?token=hunter2&status=404&then"}' >one
    echo "$URL/1?file=one" >list
    exits 1 ratelim --next-url next --journal j -u me:hunter2 list
    lacks hunter j*
    exits 1 ratelim --next-url next --journal j list
    says 'next page needs'
    exits 1 ratelim --next-url next --journal j -u me:hunter2 list
    prints /2
    request_count 3
}

@test "a token that the server made is stored only until its job is done" {
    echo '{"next":"/2?token=issued&status=404&then&file=two"}' >one
    echo '{}' >two
    { echo "$URL/1?file=one" && urls 300 '?file=two'; } >list
    exits 1 ratelim --next-url next --journal j -o all list
    exits 0 ratelim --next-url next --journal j -o all list
    lacks issued j*
}
