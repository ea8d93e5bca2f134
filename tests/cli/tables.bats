#!/usr/bin/env bats
# CSV and TSV, as spreadsheets save them.

load helpers

setup_test() {
    start_server
}

# gives_clean_jobs FORMAT: printf's FORMAT makes a table that means id,name / 007,Ann / 8,Bo.
gives_clean_jobs() {
    printf '%b' "$1" >table.csv
    exits 0 ratelim -k table.csv -- echo '{id}={name}'
    prints 007=Ann 8=Bo
}

@test "a row that is taken for totals is named, even under -q" {
    printf '%s\n' word,rank one,1 two,2 sum,3 >words.csv
    for mode in -q --dry-run; do
        exits 0 ratelim "$mode" words.csv -- echo '{word}'
        equal jobs "$(wc -l <out)" 2
        says 'words.csv:4: .*totals'
    done
}

@test "a BOM, CRLF and a missing last newline change nothing" {
    gives_clean_jobs 'id,name\n007,Ann\n8,Bo\n'
    gives_clean_jobs '\xef\xbb\xbfid,name\r\n007,Ann\r\n8,Bo'
}

@test "the separator may be a semicolon or a tab" {
    gives_clean_jobs 'id;name\n007;Ann\n8;Bo\n'
    gives_clean_jobs 'id\tname\n007\tAnn\n8\tBo\n'
}

@test "empty rows, rows of separators and a title are passed over" {
    gives_clean_jobs 'id,name\n\n007,Ann\n,\n8,Bo\n,\n'
    gives_clean_jobs 'Contacts export\n\nid,name\n007,Ann\n8,Bo\n'
    gives_clean_jobs 'Contacts export,\n,\nid,name\n007,Ann\n8,Bo\n'
}

@test "header names match in any case and with spaces around them" {
    gives_clean_jobs ' ID , Name \n007,Ann\n8,Bo\n'
}

@test "quotes protect separators, quotes and newlines" {
    printf 'id,note\n1,"a,""b""\nc"\n' >table.csv
    exits 0 ratelim table.csv -- echo '{note}'
    prints 'a,"b"' c
}

@test "a table with a url column is a list of jobs" {
    printf 'id\turl\tmethod\tpriority\na\t%s\tGET\t1\nb\t%s\tDELETE\t2\n' "$URL/a" "$URL/b" >jobs.tsv
    exits 0 ratelim -j 1 --json jobs.tsv
    results 'map(.id) == ["b", "a"]'
    requests 'map(.method) == ["DELETE", "GET"]'
}

@test "one column of URLs is a URL list" {
    urls 2 >links.csv
    exits 0 ratelim -k links.csv
    prints /1 /2
}

@test "with column numbers only, --first-row must say what the first row is" {
    printf 'a,b\nc,d\n' >table.csv
    exits 2 ratelim table.csv -- echo '{2}'
    says '--first-row'
    exits 0 ratelim -k --first-row data table.csv -- echo '{2}'
    prints b d
    exits 0 ratelim -k --first-row header table.csv -- echo '{2}'
    prints d
}

@test "--encoding reads a legacy export" {
    printf 'name\nJos\xe9\n' | exits 0 ratelim --input-format csv --encoding WINDOWS-1252 -- echo '{name}'
    prints José
}

@test "a quote left open is reported" {
    printf 'id,name\n1,Ann\n2,"Bo\n3,Cy\n' >table.csv
    exits 1 ratelim table.csv -- echo '{name}'
    says 'table.csv:[0-9].*quot'
    prints Ann
}
