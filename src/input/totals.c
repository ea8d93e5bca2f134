#include "input/totals.h"

#include <math.h>
#include <string.h>

#define TOLERANCE 0.001

/* A row that is wider is no spreadsheet's. */
#define COLUMNS_MAX 16384

struct sum {
    double value;
    int64_t terms;
};

struct column {
    struct sum all;
    struct sum section; /* Since the last row of totals. */
};

struct totals {
    GArray *columns;
};

struct totals *totals_new(void) {
    struct totals *totals = g_new(struct totals, 1);
    totals->columns = g_array_new(false, true, sizeof(struct column));
    return totals;
}

void totals_free(struct totals *totals) {
    g_array_unref(totals->columns);
    g_free(totals);
}

static struct column *column_at(const struct totals *totals, size_t index) {
    return &g_array_index(totals->columns, struct column, index);
}

/* Currency signs and the marks between thousands are passed over. */
static bool read_amount(const struct row *row, size_t index, double *out) {
    const char decimal_mark = row->separator == ';' ? ',' : '.';
    double digits = 0;
    double divisor = 1;
    bool has_digit = false;
    bool in_fraction = false;
    for (const char *at = row_cell(row, index); *at; at++) {
        if (g_ascii_isdigit(*at)) {
            digits = digits * 10 + (*at - '0');
            divisor *= in_fraction ? 10 : 1;
            has_digit = true;
        } else if (g_ascii_isalpha(*at) || (*at == '-' && has_digit)) {
            return false;
        } else if (*at == '-') {
            divisor = -divisor;
        } else {
            in_fraction |= *at == decimal_mark;
        }
    }
    *out = digits / divisor;
    return has_digit;
}

static bool is_label(const char *cell) {
    static const char *const labels[] = {"total", "totals", "grand total", "subtotal", "sum",
                                         "summe", "gesamt", "totaal",      "totale",   NULL};
    const size_t length = strlen(cell) - (g_str_has_suffix(cell, ":") ? 1 : 0);
    for (const char *const *label = labels; *label; label++) {
        if (length == strlen(*label) && g_ascii_strncasecmp(cell, *label, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool comes_to(struct sum sum, double amount) {
    return sum.terms > 1 && fabs(sum.value - amount) < TOLERANCE;
}

static bool is_totals(const struct totals *totals, const struct row *row) {
    size_t index = 0;
    while (index < row->width && !*row_cell(row, index)) {
        index++;
    }
    if (index == row->width || !is_label(row_cell(row, index))) {
        return false;
    }
    bool has_sum = false;
    while (++index < row->width) {
        const struct column *column = column_at(totals, index);
        double amount = 0;
        if (*row_cell(row, index) &&
            !(read_amount(row, index, &amount) &&
              (comes_to(column->all, amount) || comes_to(column->section, amount)))) {
            return false;
        }
        has_sum |= fabs(amount) > TOLERANCE;
    }
    return has_sum;
}

static void add(struct sum *sum, double amount) {
    sum->value += amount;
    sum->terms++;
}

bool totals_take(struct totals *totals, const struct row *row) {
    if (row->problem || row->width > COLUMNS_MAX) {
        return false;
    }
    if (row->width > totals->columns->len) {
        g_array_set_size(totals->columns, (guint)row->width);
    }
    if (is_totals(totals, row)) {
        for (size_t i = 0; i < row->width; i++) {
            column_at(totals, i)->section = (struct sum){0};
        }
        return true;
    }
    for (size_t i = 0; i < row->width; i++) {
        double amount = 0;
        if (read_amount(row, i, &amount)) {
            add(&column_at(totals, i)->all, amount);
            add(&column_at(totals, i)->section, amount);
        }
    }
    return false;
}
