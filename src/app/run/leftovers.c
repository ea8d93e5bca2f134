#include "app/run/leftovers.h"

#include "input/detect.h"
#include "job/url.h"
#include "output/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Lists of different kinds, or with different headers, cannot share a file. */
struct sheet {
    const struct input_shape *shape; /* NULL until it has a record. */
    char *path;
    char *draft; /* NULL if `path` is written directly, as a pipe is. */
    FILE *file;
    int cause; /* Of the first failure. */
};

struct leftovers {
    const struct options *options;
    GPtrArray *sheets;
    int64_t omitted;
};

static void sheet_free(void *data) {
    struct sheet *sheet = data;
    if (sheet->file) {
        fclose(sheet->file);
    }
    if (sheet->draft) {
        unlink(sheet->draft);
    }
    g_free(sheet->draft);
    g_free(sheet->path);
    g_free(sheet);
}

static int open_sheet(struct sheet *sheet) {
    if (strcmp(sheet->path, "-") == 0) {
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    if (g_str_has_prefix(sheet->path, "/dev/std") ||
        (g_file_test(sheet->path, G_FILE_TEST_EXISTS) &&
         !g_file_test(sheet->path, G_FILE_TEST_IS_REGULAR))) {
        return open(sheet->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    }
    g_autofree char *target =
        g_file_test(sheet->path, G_FILE_TEST_IS_SYMLINK) ? realpath(sheet->path, NULL) : NULL;
    if (target) {
        g_free(sheet->path);
        sheet->path = g_steal_pointer(&target);
    }
    sheet->draft = save_draft_path(sheet->path, false);
    unlink(sheet->draft);
    return open(sheet->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* After failed.csv come failed.2.csv and so on. */
static struct sheet *add_sheet(struct leftovers *leftovers) {
    const char *path = leftovers->options->output.failed_file;
    const char *dot = strrchr(path, '.');
    const char *extension = dot && !strchr(dot, '/') ? dot : path + strlen(path);
    const guint number = leftovers->sheets->len + 1;
    const struct sheet *first = number > 1 ? leftovers->sheets->pdata[0] : NULL;
    struct sheet *sheet = g_new0(struct sheet, 1);
    sheet->path = first && first->draft ? g_strdup_printf("%.*s.%u%s", (int)(extension - path),
                                                          path, number, extension)
                                        : g_strdup(path);
    const int fd = open_sheet(sheet);
    sheet->file = fd < 0 ? NULL : fdopen(fd, "w");
    sheet->cause = sheet->file ? 0 : errno;
    g_ptr_array_add(leftovers->sheets, sheet);
    return sheet;
}

static bool check_sheet(const struct sheet *sheet, GError **error) {
    return !sheet->cause || error_set(error, ERROR_WRITE, "cannot write to %s: %s", sheet->path,
                                      g_strerror(sheet->cause));
}

struct leftovers *leftovers_new(const struct options *options, GError **error) {
    struct leftovers *leftovers = g_new(struct leftovers, 1);
    *leftovers = (struct leftovers){options, g_ptr_array_new_with_free_func(sheet_free), 0};
    if (!check_sheet(add_sheet(leftovers), error)) {
        g_clear_pointer(&leftovers, leftovers_free);
    }
    return leftovers;
}

void leftovers_free(struct leftovers *leftovers) {
    g_ptr_array_unref(leftovers->sheets);
    g_free(leftovers);
}

static void write_line(struct sheet *sheet, const struct options_input *input, const char *text) {
    g_autoptr(GString) line =
        g_string_append_c(g_string_new(text), input->nul_separated ? '\0' : '\n');
    gsize size = line->len;
    g_autofree char *encoded =
        input->encoding
            ? g_convert(line->str, (gssize)line->len, input->encoding, "UTF-8", NULL, &size, NULL)
            : NULL;
    if (!sheet->cause && input->encoding && !encoded) {
        sheet->cause = EILSEQ;
    } else if (!sheet->cause && fwrite(encoded ? encoded : line->str, size, 1, sheet->file) != 1) {
        sheet->cause = errno;
    }
}

/* The lines that settle what kind of list this is, where its name and first record would not. */
static void write_heading(struct sheet *sheet, const struct options_input *input,
                          const char *record) {
    const struct input_shape *shape = sheet->shape;
    if (shape->separator && input->format == OPTIONS_FORMAT_AUTO &&
        detect_by_name(sheet->path) != shape->format) {
        write_line(sheet, input, (const char[]){'s', 'e', 'p', '=', shape->separator, '\0'});
    }
    if (shape->header) {
        write_line(sheet, input, shape->header);
    }
    /* Bad lines of a URL list must not come back as commands. */
    if (shape->format == INPUT_URLS && (!url_has_web_scheme(record) || strpbrk(record, " \t"))) {
        write_line(sheet, input, "url");
    }
}

static struct sheet *sheet_for(struct leftovers *leftovers, const struct input_shape *shape) {
    for (guint i = 0; i < leftovers->sheets->len; i++) {
        struct sheet *sheet = leftovers->sheets->pdata[i];
        if (!sheet->shape || sheet->shape == shape) {
            return sheet;
        }
    }
    return add_sheet(leftovers);
}

void leftovers_add(struct leftovers *leftovers, const struct job *job) {
    if (!job->record) {
        leftovers->omitted++;
        return;
    }
    struct sheet *sheet = sheet_for(leftovers, job->shape);
    if (!sheet->shape) {
        sheet->shape = job->shape;
        write_heading(sheet, &leftovers->options->input, job->record);
    }
    write_line(sheet, &leftovers->options->input, job->record);
}

int64_t leftovers_omitted(const struct leftovers *leftovers) {
    return leftovers->omitted;
}

/* It may replace the only copy of the list, so it is on the disk first. */
static bool publish_sheet(struct sheet *sheet, GError **error) {
    if (!sheet->cause &&
        (fflush(sheet->file) != 0 || (sheet->draft && (fsync(fileno(sheet->file)) != 0 ||
                                                       rename(sheet->draft, sheet->path) != 0)))) {
        sheet->cause = errno;
    }
    return check_sheet(sheet, error);
}

bool leftovers_publish(struct leftovers *leftovers, struct log *log, GError **error) {
    /* The first goes last, as it may be an input. */
    for (guint i = leftovers->sheets->len; i-- > 0;) {
        struct sheet *sheet = leftovers->sheets->pdata[i];
        if (!publish_sheet(sheet, error)) {
            return false;
        }
        if (i > 0) {
            log_error(log, "--failed: jobs from an input of another kind or header are in %s",
                      sheet->path);
        }
    }
    return true;
}
