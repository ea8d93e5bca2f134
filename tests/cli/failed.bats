#!/usr/bin/env bats
# --failed.

load helpers

@test "it may be the input, is private, and ends up empty" {
    start_server
    printf '%s\n' "$URL/1" "$URL/2?token=secret&status=404&then" >list
    exits 1 ratelim --failed list list
    equal list "$(<list)" "$URL/2?token=secret&status=404&then"
    equal mode "$(stat -c %a list)" 600
    exits 0 ratelim --failed list list
    prints /2
    [[ -e list && ! -s list ]]
}

@test "a table comes back with its header, whatever the file is called" {
    printf 'id;note\n1;fine\n2;"two\nlines; one cell"\n' >ids.csv
    for name in left.csv left; do
        exits 1 ratelim --failed "$name" ids.csv -- test '{id}' = 1
        exits 0 ratelim "$name" -- echo '{id}' '{note}'
        prints '2 two' 'lines; one cell'
    done
    sed 2d ids.csv | diff - left.csv
}

@test "-0 and --encoding are kept" {
    printf 'a\nb\0' | exits 1 ratelim -0 --failed left -- false
    printf 'a\nb\0' | cmp - left
    printf 'caf\xe9\n' | exits 1 ratelim --encoding WINDOWS-1252 --failed left -- false
    printf 'caf\xe9\n' | cmp - left
}

@test "a bad line of a URL list does not come back as a command" {
    start_server
    printf '%s\n' "$URL/1" 'touch ran' >list
    exits 1 ratelim --failed left list
    exits 1 ratelim left
    [[ ! -e ran ]]
}

@test "after an early stop it has the unread rest of every file" {
    seq 5000 >first
    seq 5001 5010 >second
    exits 1 ratelim -j 1 --halt soon,fail=1 --failed left first second -- test 3 != {}
    stats '.jobs.read < 5000'
    seq 3 5010 | diff - left
}

@test "for a pipe, the message names the last line read" {
    exits 1 ratelim -j 1 --halt soon,fail=1 --failed left -- false < <(seq 5000)
    says "rest of stdin.*line $(tail -n 1 left)\$"
}

@test "inputs with different headers get a file each" {
    printf 'id,a\n1,x\n' >a.csv
    printf 'b,id\ny,2\n' >b.csv
    exits 1 ratelim -j 1 --failed left.csv a.csv b.csv -- false '{id}'
    says left.2.csv
    cmp a.csv left.csv
    cmp b.csv left.2.csv
}

@test "an input that was not read to its end is not replaced" {
    printf '%s\n' false 'cd /' true | tee before >list
    exits 1 ratelim --failed list list
    cmp before list
}

@test "a file that cannot be written is found before any job runs" {
    exits 74 ratelim --failed missing/left <<<'touch ran'
    [[ ! -e ran ]]
}

@test "a list with a record that cannot be written back is not replaced" {
    printf 'true\necho a\0b\n' | tee before >list
    exits 1 ratelim --input-format commands --failed list list
    says 'left as it was.*NUL'
    cmp before list
}
