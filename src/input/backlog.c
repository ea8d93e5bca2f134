#include "input/backlog.h"

#include "base/scratch.h"
#include "input/job_pack.h"

#include <string.h>
#include <unistd.h>

#define KEPT_JOBS_MAX 4096
#define KEPT_BYTES_MAX ((size_t)8 << 20)
#define PAGE_BYTES 4096
#define PAGE_SEQS 64 /* The bits of `live`. */

/* Jobs with neighbouring seqs, each as a `struct entry` and then its packed bytes. */
struct page {
    int64_t first_seq;
    uint64_t live; /* Bit n stands for first_seq + n. */
    int64_t offset;
    size_t size;
};

struct entry {
    uint32_t bit;
    uint32_t size;
};

/* The tables are keyed by `&job->seq`, which is also the address of the job. */
G_STATIC_ASSERT(G_STRUCT_OFFSET(struct job, seq) == 0);

struct backlog {
    GHashTable *kept; /* Jobs that are only in memory, to their sizes. */
    size_t kept_bytes;
    GHashTable *pinned;  /* Copies of jobs that are in a page. */
    GBytes *common_body; /* A constant --data is shared by all jobs, so it is never written. */
    GString *packed;

    struct page filling; /* The newest page, not yet written. */
    GString *filling_bytes;
    GArray *pages; /* The written ones, by seq. */
    size_t dead_pages;
    int64_t cached_seq; /* The `first_seq` of the page in `cached_bytes`. */
    GString *cached_bytes;

    int fd;
    int64_t file_size;
    GArray *free_blocks[64]; /* Offsets of unused blocks of 2^n bytes. */
};

static void free_job(void *job) {
    job_free(job);
}

struct backlog *backlog_new(void) {
    struct backlog *backlog = g_new(struct backlog, 1);
    *backlog = (struct backlog){
        .kept = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_job, NULL),
        .pinned = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_job, NULL),
        .packed = g_string_new(NULL),
        .filling_bytes = g_string_new(NULL),
        .pages = g_array_new(false, false, sizeof(struct page)),
        .cached_bytes = g_string_new(NULL),
        .fd = -1,
    };
    return backlog;
}

static void close_file(struct backlog *backlog) {
    if (backlog->fd >= 0) {
        close(backlog->fd);
    }
    backlog->fd = -1;
    backlog->file_size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(backlog->free_blocks); i++) {
        g_clear_pointer(&backlog->free_blocks[i], g_array_unref);
    }
}

void backlog_free(struct backlog *backlog) {
    if (!backlog) {
        return;
    }
    close_file(backlog);
    g_hash_table_unref(backlog->kept);
    g_hash_table_unref(backlog->pinned);
    g_bytes_unref(backlog->common_body);
    g_string_free(backlog->packed, true);
    g_string_free(backlog->filling_bytes, true);
    g_array_unref(backlog->pages);
    g_string_free(backlog->cached_bytes, true);
    g_free(backlog);
}

static guint block_order(const struct page *page) {
    return g_bit_storage(page->size - 1);
}

static GArray *free_blocks_for(struct backlog *backlog, const struct page *page) {
    GArray **blocks = &backlog->free_blocks[block_order(page)];
    if (!*blocks) {
        *blocks = g_array_new(false, false, sizeof(int64_t));
    }
    return *blocks;
}

static bool write_filling_page(struct backlog *backlog, GError **error) {
    if (backlog->fd < 0) {
        backlog->fd = scratch_open(error);
        if (backlog->fd < 0) {
            return false;
        }
    }
    struct page *page = &backlog->filling;
    page->size = backlog->filling_bytes->len;
    GArray *blocks = free_blocks_for(backlog, page);
    page->offset =
        blocks->len ? g_array_index(blocks, int64_t, blocks->len - 1) : backlog->file_size;
    if (!scratch_write(backlog->fd, backlog->filling_bytes->str, page->size, page->offset, error)) {
        return false;
    }
    if (blocks->len) {
        g_array_set_size(blocks, blocks->len - 1);
    } else {
        backlog->file_size += (int64_t)1 << block_order(page);
    }
    g_array_append_val(backlog->pages, *page);
    page->live = 0;
    return true;
}

static bool add_to_page(struct backlog *backlog, const struct job *job, GError **error) {
    job_pack(g_string_truncate(backlog->packed, 0), job, backlog->common_body);
    const int64_t seq = job->seq;
    struct page *page = &backlog->filling;
    GString *bytes = backlog->filling_bytes;
    const bool fits = seq - page->first_seq < PAGE_SEQS &&
                      bytes->len + sizeof(struct entry) + backlog->packed->len <= PAGE_BYTES;
    if (page->live && !fits && !write_filling_page(backlog, error)) {
        return false;
    }
    if (!page->live) {
        page->first_seq = seq;
        g_string_truncate(bytes, 0);
    }
    const struct entry entry = {(uint32_t)(seq - page->first_seq), (uint32_t)backlog->packed->len};
    page->live |= (uint64_t)1 << entry.bit;
    g_string_append_len(bytes, (const char *)&entry, sizeof entry);
    g_string_append_len(bytes, backlog->packed->str, entry.size);
    return true;
}

bool backlog_add(struct backlog *backlog, struct job *job, GError **error) {
    if (job->body && !backlog->common_body) {
        backlog->common_body = g_bytes_ref(job->body);
    }

    const bool has_room =
        g_hash_table_size(backlog->kept) < KEPT_JOBS_MAX && backlog->kept_bytes < KEPT_BYTES_MAX;
    if (!has_room && add_to_page(backlog, job, error)) {
        job_free(job);
        return true;
    }
    const size_t size = job_pack_weight(job, backlog->common_body);
    g_hash_table_insert(backlog->kept, job, GSIZE_TO_POINTER(size));
    backlog->kept_bytes += size;
    return has_room;
}

/* The page in which `seq` is live, or NULL. */
static struct page *find_page(struct backlog *backlog, int64_t seq) {
    struct page *page = &backlog->filling;
    if (seq < page->first_seq && backlog->pages->len > 0) {
        page = &g_array_index(backlog->pages, struct page, 0);
        for (size_t count = backlog->pages->len; count > 1; count -= count / 2) {
            page += page[count / 2].first_seq <= seq ? count / 2 : 0;
        }
    }
    const int64_t bit = seq - page->first_seq;
    return bit >= 0 && bit < PAGE_SEQS && page->live >> bit & 1 ? page : NULL;
}

static const char *load_page(struct backlog *backlog, const struct page *page, GError **error) {
    if (page == &backlog->filling) {
        return backlog->filling_bytes->str;
    }
    if (backlog->cached_seq != page->first_seq) {
        backlog->cached_seq = 0;
        g_string_set_size(backlog->cached_bytes, page->size);
        if (!scratch_read(backlog->fd, backlog->cached_bytes->str, page->size, page->offset,
                          error)) {
            return NULL;
        }
        backlog->cached_seq = page->first_seq;
    }
    return backlog->cached_bytes->str;
}

struct job *backlog_get(struct backlog *backlog, int64_t seq, GError **error) {
    void *job = NULL;
    if (g_hash_table_lookup_extended(backlog->kept, &seq, &job, NULL) ||
        g_hash_table_lookup_extended(backlog->pinned, &seq, &job, NULL)) {
        return job;
    }
    const struct page *page = find_page(backlog, seq);
    const char *at = page ? load_page(backlog, page, error) : NULL;
    if (!at) {
        return NULL;
    }
    struct entry entry = {0};
    do {
        at += entry.size;
        memcpy(&entry, at, sizeof entry);
        at += sizeof entry;
    } while (page->first_seq + entry.bit != seq);
    job = job_pack_unpack(at, backlog->common_body);
    g_hash_table_add(backlog->pinned, job);
    return job;
}

void backlog_release(struct backlog *backlog, struct job *job) {
    g_hash_table_remove(backlog->pinned, job);
}

static void retire_page(struct backlog *backlog, const struct page *page) {
    g_array_append_val(free_blocks_for(backlog, page), page->offset);
    if (++backlog->dead_pages <= backlog->pages->len / 2) {
        return;
    }
    struct page *pages = &g_array_index(backlog->pages, struct page, 0);
    guint count = 0;
    for (guint i = 0; i < backlog->pages->len; i++) {
        if (pages[i].live) {
            pages[count++] = pages[i];
        }
    }
    g_array_set_size(backlog->pages, count);
    backlog->dead_pages = 0;
    if (count == 0) {
        close_file(backlog);
    }
}

void backlog_remove(struct backlog *backlog, struct job *job) {
    struct page *page = find_page(backlog, job->seq);
    if (!page) {
        backlog->kept_bytes -= GPOINTER_TO_SIZE(g_hash_table_lookup(backlog->kept, job));
        g_hash_table_remove(backlog->kept, job);
        return;
    }
    page->live &= ~((uint64_t)1 << (job->seq - page->first_seq));
    g_hash_table_remove(backlog->pinned, job);
    if (!page->live && page != &backlog->filling) {
        retire_page(backlog, page);
    }
}
