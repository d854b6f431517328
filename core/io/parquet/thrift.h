/* Bytes read with bounds, and Thrift's compact protocol, in which Parquet describes itself. */
#pragma once

#include "core/base/text/text.h"

/* A read past the end sets `broken` and gives nothing, so a caller checks once, after many reads. */
typedef struct {
    span rest;
    bool broken;
} byte_reader;

static inline void reader_break(byte_reader *r) {
    *r = (byte_reader){{""}, true};
}

static inline span take_bytes(byte_reader *r, size_t count) {
    if (count > r->rest.size) {
        reader_break(r);
        return r->rest;
    }
    span taken = {r->rest.data, count};
    r->rest = span_from(r->rest, count);
    return taken;
}

/* Little-endian, of up to eight bytes. */
static inline uint64_t take_unsigned(byte_reader *r, size_t size) {
    uint64_t value = 0;
    span bytes = take_bytes(r, size);
    if (!r->broken)
        memcpy(&value, bytes.data, size);
    return value;
}

/* Seven bits to a byte, the lowest first. */
uint64_t take_varint(byte_reader *);

/* A varint whose lowest bit is the sign. */
static inline int64_t take_zigzag(byte_reader *r) {
    uint64_t value = take_varint(r);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

enum { THRIFT_FIELDS = 20, THRIFT_MAX_DEPTH = 32 };

typedef struct {
    bool present;
    int64_t number; /* of an integer or a boolean; for a list of structs, their count */
    span bytes;     /* of a string, a struct, or a list's items */
} thrift_field;

/* Fields by their ids. Higher ids are passed over. */
typedef struct {
    thrift_field at[THRIFT_FIELDS];
} thrift_struct;

thrift_struct take_struct(byte_reader *);

/* The struct that a field holds. It is empty if the field is absent. */
static inline thrift_struct struct_in(thrift_field field) {
    return take_struct(&(byte_reader){field.bytes});
}
