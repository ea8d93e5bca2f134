/**
 * A ledger as stored bytes: "ratelim", the format's number, a checksum, and the fields in the order
 * of codec.c. Those first 16 bytes tell any two versions apart. Users keep these bytes between
 * releases, so a change of layout needs a new number and must still read the old ones.
 */
#pragma once

#include "limit/ledger.h"

#define CODEC_FORMAT 1

/** Which version of a ledger this is. Times are the store's. */
struct edition {
    usec time;        /**< Of writing. Every other time is stored relative to it. */
    usec born_at;     /**< When a client found nothing stored, and began this ledger. */
    int64_t revision; /**< Grows with each write. */
    usec expires_at;
};

GBytes *codec_encode(const struct ledger *ledger, const struct edition *edition);

/** Read only the edition. Fails with ERROR_STATE on damage or a newer format. */
bool codec_peek(struct edition *edition, GBytes *bytes, GError **error);

/**
 * Fill an empty ledger from bytes that codec_peek() accepted, as if they were written at `time`.
 * That differs from the edition's own after a clock was set. Fails with ERROR_STATE.
 */
bool codec_decode(struct ledger *ledger, GBytes *bytes, usec time, GError **error);
