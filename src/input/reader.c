#include "input/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_SIZE ((size_t)64 << 10)
/* An endless pipe of blank lines must not keep the event loop from its signals. */
#define READS_PER_TURN 256
#define BOM "\xef\xbb\xbf"

struct position {
    size_t offset; /* In `text`. */
    int64_t line;
};

struct reader {
    int fd;
    bool is_stdin;
    bool is_regular;
    bool at_end;
    unsigned reads;
    char separator;

    GIConv decoder; /* NULL without --encoding. */
    GString *undecoded;
    bool undecodable;

    GString *text;
    struct position next;
    size_t scanned; /* This much after `next` holds no separator. */
    bool skipping;  /* The rest of a line that is too long. */
    bool marked;
    struct position mark;
};

static bool open_decoder(struct reader *reader, const char *encoding, GError **error) {
    GIConv decoder = g_iconv_open("UTF-8", encoding);
    if (decoder == (GIConv)-1) {
        return error_set(error, ERROR_USAGE,
                         "--encoding %s is not known; try UTF-16, WINDOWS-1252 or see iconv -l",
                         encoding);
    }
    reader->decoder = decoder;
    return true;
}

static bool open_file(struct reader *reader, const char *path, GError **error) {
    /* Opening a FIFO would otherwise wait for its writer. */
    reader->fd =
        reader->is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (reader->fd < 0 || fstat(reader->fd, &status) != 0) {
        return error_set(error, ERROR_USAGE, "%s", g_strerror(errno));
    }
    reader->is_regular = S_ISREG(status.st_mode);
    return true;
}

struct reader *reader_open(const char *path, const char *encoding, bool nul_separated,
                           GError **error) {
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){
        .is_stdin = strcmp(path, "-") == 0,
        .separator = nul_separated ? '\0' : '\n',
        .undecoded = g_string_new(NULL),
        .text = g_string_new(NULL),
    };
    if (!open_file(reader, path, error) || (encoding && !open_decoder(reader, encoding, error))) {
        reader_close(reader);
        return NULL;
    }
    return reader;
}

void reader_close(struct reader *reader) {
    if (!reader) {
        return;
    }
    if (reader->fd >= 0 && !reader->is_stdin) {
        close(reader->fd);
    }
    if (reader->decoder) {
        g_iconv_close(reader->decoder);
    }
    g_string_free(reader->undecoded, true);
    g_string_free(reader->text, true);
    g_free(reader);
}

int reader_fd(const struct reader *reader) {
    return reader->fd;
}

bool reader_is_nul_separated(const struct reader *reader) {
    return reader->separator == '\0';
}

int64_t reader_line_number(const struct reader *reader) {
    return reader->next.line;
}

void reader_mark(struct reader *reader) {
    reader->marked = true;
    reader->mark = reader->next;
}

void reader_rewind(struct reader *reader) {
    reader->marked = false;
    reader->next = reader->mark;
    reader->scanned = 0;
}

/* A character cut in two by the end of a chunk stays behind for the next. */
static void decode(struct reader *reader) {
    GString *text = reader->text;
    const size_t used = text->len;
    char *from = reader->undecoded->str;
    size_t left = reader->undecoded->len;
    size_t room = left * 12; /* The worst case: one byte of TSCII is four Tamil letters. */
    char *to = g_string_set_size(text, used + room)->str + used;
    if (g_iconv(reader->decoder, &from, &left, &to, &room) == (size_t)-1) {
        reader->undecodable = errno != EINVAL || reader->at_end;
    }
    g_string_truncate(text, (size_t)(to - text->str));
    g_string_erase(reader->undecoded, 0, from - reader->undecoded->str);
}

/* Stdin is shared with other processes, so it stays blocking and we ask before reading. */
static bool is_readable(struct reader *reader) {
    struct pollfd request = {.fd = reader->fd, .events = POLLIN};
    return reader->is_regular || (++reader->reads % READS_PER_TURN && poll(&request, 1, 0) > 0);
}

static enum read_status fill(struct reader *reader, GError **error) {
    if (!is_readable(reader)) {
        return READ_WAIT;
    }
    if (!reader->marked) {
        g_string_erase(reader->text, 0, (gssize)reader->next.offset);
        reader->next.offset = 0;
    }

    GString *bytes = reader->decoder ? reader->undecoded : reader->text;
    const size_t used = bytes->len;
    g_string_set_size(bytes, used + CHUNK_SIZE);
    const ssize_t count = read(reader->fd, bytes->str + used, CHUNK_SIZE);
    const int cause = errno;
    g_string_truncate(bytes, used + (size_t)MAX(count, 0));
    if (count < 0 && (cause == EAGAIN || cause == EINTR)) {
        return READ_WAIT;
    }
    if (count < 0) {
        error_set(error, ERROR_USAGE, "%s", g_strerror(cause));
        return READ_ERROR;
    }
    reader->at_end = count == 0;
    if (reader->decoder) {
        decode(reader);
    }
    return READ_OK;
}

/* Find how long the next line is, reading as needed. */
static enum read_status measure_line(struct reader *reader, size_t *length, GError **error) {
    for (;;) {
        const char *start = reader->text->str + reader->next.offset;
        const size_t at_hand = reader->text->len - reader->next.offset;
        const char *end =
            memchr(start + reader->scanned, reader->separator, at_hand - reader->scanned);
        *length = reader->scanned = end ? (size_t)(end - start) : at_hand;
        if (end) {
            return READ_OK;
        }
        /* Spreadsheets on a Mac can still end every line with a bare CR. */
        if (reader->next.line == 0 && reader->separator == '\n' &&
            (reader->at_end || at_hand >= CHUNK_SIZE) && at_hand > 0 &&
            memchr(start, '\r', at_hand - 1)) {
            reader->separator = '\r';
            reader->scanned = 0;
            continue;
        }
        if (reader->undecodable) {
            error_set(error, ERROR_USAGE,
                      "line %" G_GINT64_FORMAT " is not in the --encoding given",
                      reader->next.line + 1);
            return READ_ERROR;
        }
        if (reader->at_end) {
            return at_hand ? READ_OK : READ_END;
        }
        if ((reader->marked ? reader->text->len : at_hand) > READER_RECORD_MAX + CHUNK_SIZE) {
            return READ_TOO_LONG;
        }
        const enum read_status status = fill(reader, error);
        if (status != READ_OK) {
            return status;
        }
    }
}

static bool check_first_line(const char *line, size_t length, GError **error) {
    if (length >= 2 && (memcmp(line, "\xff\xfe", 2) == 0 || memcmp(line, "\xfe\xff", 2) == 0)) {
        return error_set(error, ERROR_USAGE, "this is UTF-16 text; add --encoding UTF-16");
    }
    return !memchr(line, '\0', length) ||
           error_set(error, ERROR_USAGE,
                     "this is not lines of text, as it holds NUL bytes; add -0 for find -print0 "
                     "or --encoding UTF-16LE for UTF-16, and save a spreadsheet as CSV");
}

static void strip_line(const char **line, size_t *length) {
    /* On any line, since cat leaves the BOM of each file in place. */
    if (*length >= strlen(BOM) && memcmp(*line, BOM, strlen(BOM)) == 0) {
        *line += strlen(BOM);
        *length -= strlen(BOM);
    }
    while (*length > 0 && (*line)[*length - 1] == '\r') {
        --*length;
    }
}

enum read_status reader_line(struct reader *reader, GString *line, GError **error) {
    size_t length = 0;
    const char *start = NULL;
    for (bool skipped = true; skipped;) {
        const enum read_status status = measure_line(reader, &length, error);
        if (status != READ_OK && (status != READ_TOO_LONG || reader->marked)) {
            return status;
        }
        start = reader->text->str + reader->next.offset;
        reader->next.offset = MIN(reader->next.offset + length + 1, reader->text->len);
        reader->scanned = 0;
        skipped = reader->skipping;
        reader->skipping = status == READ_TOO_LONG;
    }

    reader->next.line++;
    if (!reader_is_nul_separated(reader)) {
        if (reader->next.line == 1 && !check_first_line(start, length, error)) {
            return READ_ERROR;
        }
        strip_line(&start, &length);
    }
    if (reader->skipping || line->len + length > READER_RECORD_MAX) {
        return READ_TOO_LONG;
    }
    g_string_append_len(line, start, (gssize)length);
    return READ_OK;
}

bool reader_may_contain(const struct reader *reader, const char *const *words) {
    if (!reader->is_regular || reader->decoder) {
        return true;
    }
    const size_t overlap = 64; /* Longer than any word, so that none is cut in two. */
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    for (off_t offset = 0;; offset += (off_t)(CHUNK_SIZE - overlap)) {
        const ssize_t count = pread(reader->fd, chunk, CHUNK_SIZE, offset);
        for (const char *const *word = words; count > 0 && *word; word++) {
            if (memmem(chunk, (size_t)count, *word, strlen(*word))) {
                return true;
            }
        }
        if (count < (ssize_t)CHUNK_SIZE) {
            return count < 0;
        }
    }
}
