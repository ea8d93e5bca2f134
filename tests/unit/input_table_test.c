#include "input_fixture.h"

#include <string.h>

static void test_spreadsheet_spellings(void) {
    static const char *const files[] = {
        "code,First Name\n007,\"Jo, \"\"J\"\"\"\n8,Li\n",
        "\xef\xbb\xbf\"code\",\"First Name\"\r\n\"007\",\"Jo, \"\"J\"\"\"\r\n\"8\",\"Li\"",
        "code;First Name\r007;\"Jo, \"\"J\"\"\"\r8;Li\r",
        "code\tFirst Name\n007\tJo, \"J\"\n8\tLi\n",
        "sep=|\ncode|First Name\n007|Jo, \"J\"\n8|Li\n",
        "Export, May;;\n;;\n CODE ; first_name ;\n\n007 ; Jo, \"J\";\n;;\n8;Li;\n",
        "code;First Name\n007;Jo, \"J\"\n\357\273\277code;First Name\n8;Li\n",
    };
    const struct input_options options = {.command =
                                              WORDS("run", "{code}", "{First Name}", "{hash}")};
    g_autofree char *clean = input_fixture_read(".csv", files[0], -1, options);
    input_fixture_expect(clean, "[run][007][Jo, \"J\"][*]\n[run][8][Li][*]");
    for (size_t i = 1; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *actual = input_fixture_read(".CSV", files[i], -1, options);
        g_assert_cmpstr(actual, ==, clean);
    }
}

static void test_headers(void) {
    const char *const *second = WORDS("run", "{2}");
    const enum input_first_row data = INPUT_FIRST_ROW_DATA;
    const struct input_case cases[] = {
        {"a,b\nc,d", "error: *--first-row header or --first-row data", {.command = second}},
        {"a,b\nc,d", "[run][b]\n[run][d]", {.command = second, .first_row = data}},
        {"a,b\nc,d", "[run][d]", {.command = second, .first_row = INPUT_FIRST_ROW_HEADER}},
        {"a,b;c\nd,e;f", "error: *commas or semicolons*", {.command = second, .first_row = data}},
        {"a,b\nc,d", "error: *{a} needs a header*", {.url = "http://h/{a}", .first_row = data}},
        {"a,b\nc,d", "error: *no column is named \"x\"*\"a,b\"", {.url = "http://h/{x}"}},
        {"a,a\nc,d", "error: *several columns are named \"a\"*", {.url = "http://h/{a}"}},
        {"A,a\nc,d", "http://h/d", {.url = "http://h/{a}"}},
        {"a,b\nc,d", "error: *no column is named url or cmd*", {0}},
        {"a,b\nc,d", "error: *has no tab; add --input-format csv", {.format = INPUT_TSV}},
        {"http://h/a\n\"http://h/b,c\"", "http://h/a\nhttp://h/b,c", {0}},
        {"url\n", "", {0}},
    };
    input_fixture_check(".csv", cases, G_N_ELEMENTS(cases));
}

static void test_totals(void) {
    const struct input_options a = {.command = WORDS("run", "{a}")};
    const struct input_case cases[] = {
        {"a,b,c\nx,k,1.5\ny,l,-0.25\nTotal,,1.25", "[run][x]\n[run][y]", a},
        {"a;b\nx;1.000,50 €\ny;2,00 €\nSumme:;1.002,50 €", "[run][x]\n[run][y]", a},
        {"a,b,c\n1,k,\"$1,000\"\n2,l,$5\n,TOTAL,\"$1,005\"", "[run][1]\n[run][2]", a},
        {"a,b\nw,1\nx,2\nSubtotal,3\ny,4\nz,5\nSubtotal,9\nGrand Total,12",
         "[run][w]\n[run][x]\n[run][y]\n[run][z]", a},
        {"a,b\nx,1\ny,2\nTotal,4", "[run][x]\n[run][y]\n[run][Total]", a},
        {"a,b\nx,1\ny,2\nz,3", "[run][x]\n[run][y]\n[run][z]", a},
        {"a,b,c\nx,1,NL\ny,2,UK\nTotal,3,FR", "[run][x]\n[run][y]\n[run][Total]", a},
        {"a,b\nx,1\ny,2\nSum: a life,3", "[run][x]\n[run][y]\n[run][Sum: a life]", a},
        {"a,b\nx,1\nTotal,1", "[run][x]\n[run][Total]", a},
        {"a,b\nx,0\ny,0\nTotal,0", "[run][x]\n[run][y]\n[run][Total]", a},
    };
    input_fixture_check(".csv", cases, G_N_ELEMENTS(cases));
}

static void test_rows(void) {
    const struct input_options b = {.command = WORDS("run", "{b}")};
    const struct input_case cases[] = {
        {"```csv\nb,c\nx,1\n```\n", "[run][x]", b},
        {"b,c\nx,1\n```,2\n", "[run][x]\n[run][```]", b},
        {"a,b\n1,\"x\r\n\r\ny\"\n2\n3,z", "[run][x\n\ny]\n5! no value for {b}*\n[run][z]", b},
        {"a,b\n1,5\" disk\n2,x,y", "[run][5\" disk]\n3! more cells than the header*", b},
        {"a,b\n1,\"x\n2,y", "2! a quote opened here is never closed*", b},
        {"a,b\n1,\xe9\n2,y", "2! not UTF-8*\n[run][y]", b},
        {"a,name\n1", "2! --key: no value for {name}*", {.url = "http://h/{a}", .key = "{name}"}},
        {"a,b\n01,\"\"\"\"",
         "http://h/01 [*] body={\"a\":\"01\",\"b\":\"\\\"\"}",
         {.url = "http://h/{a}", .data_json = "{}"}},
        {"URL,Method,id,headers,cost\nhttp://h/,post,01,A: 1,\"{\"\"tokens\"\":2}\"\nhttp://h/,,,,",
         "http://h/ method=POST [A: 1] id=\"01\" tokens=2\nhttp://h/",
         {0}},
    };
    input_fixture_check(".csv", cases, G_N_ELEMENTS(cases));
}

static void test_decimal_marks(void) {
    const struct input_case cases[] = {
        {"cmd;cost;priority\na;2,5;-0,125\nb;2.5;",
         "$ a priority=-0.125 cost=2.5\n$ b cost=2.5",
         {0}},
        {"cmd;cost\na;1.000\nb;1,000\nc;1.000,5",
         "2! cost: cannot tell*\n3! cost: cannot tell*\n4! cost: *",
         {0}},
        {"cmd,cost\na,1.125\nb,\"1,5\"", "$ a cost=1.125\n3! cost: *", {0}},
        {"cmd;n\na;1,5\nb;1.000",
         "$ a priority=1.125 tokens=1.5\n3! --cost: cannot tell*",
         {.costs = WORDS("tokens={n}"), .priority = "1.125"}},
    };
    input_fixture_check(".csv", cases, G_N_ELEMENTS(cases));
}

static char *random_cell(GRand *random) {
    static const char *const pieces[] = {"a", "7", "é", " ", "\t", ",", ";", "\"", "\n", "'", "\\"};
    GString *cell = g_string_new(NULL);
    for (int n = g_rand_int_range(random, 0, 4); n > 0; n--) {
        g_string_append(cell, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    }
    return g_string_free(cell, false);
}

/* Quoted when it must be and at random, so that rows with and without quotes both occur. */
static void write_cell(GString *out, const char *cell, char separator, GRand *random) {
    g_autofree char *stripped = g_strstrip(g_strdup(cell));
    const bool quoted = strpbrk(cell, "\"\n") || strchr(cell, separator) ||
                        strcmp(cell, stripped) != 0 || g_rand_int_range(random, 0, 8) == 0;
    g_autoptr(GString) text = g_string_new(cell);
    g_string_replace(text, "\"", "\"\"", 0);
    const char *quote = quoted ? "\"" : "";
    const char *padding = g_rand_int_range(random, 0, 4) ? "" : "  ";
    g_string_append_printf(out, "%c%s%s%s%s%s", separator, padding, quote, text->str, quote,
                           padding);
}

static void test_cells_survive(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const char *separator = ",;\t"; *separator; separator++) {
        g_autoptr(GString) file = g_string_new("n,x,y");
        g_strdelimit(file->str, ",", *separator);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int row = 0; row < 10000; row++) {
            g_string_append(file, row % 2 ? "\nrun" : "\r\nrun");
            g_string_append(expected, row ? "\n[run]" : "[run]");
            for (int column = 0; column < 2; column++) {
                g_autofree char *cell = random_cell(random);
                write_cell(file, cell, *separator, random);
                g_string_append_printf(expected, "[%s]", cell);
            }
        }
        g_autofree char *actual = input_fixture_read(
            ".csv", file->str, -1, (struct input_options){.command = WORDS("{n}", "{x}", "{y}")});
        g_assert_cmpstr(actual, ==, expected->str);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/input/table/spreadsheet-spellings", test_spreadsheet_spellings);
    g_test_add_func("/input/table/headers", test_headers);
    g_test_add_func("/input/table/rows", test_rows);
    g_test_add_func("/input/table/totals", test_totals);
    g_test_add_func("/input/table/decimal-marks", test_decimal_marks);
    g_test_add_func("/input/table/cells-survive", test_cells_survive);
    return g_test_run();
}
