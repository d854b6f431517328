/* A struct is its fields and then a zero byte. A field starts with one byte, and a list with another:
 *
 *     field   dddd tttt    d: its id less the one before, or 0 if a zigzag id follows    t: its type
 *     list    nnnn tttt    n: the count, or 15 if a varint count follows                 t: the items' type
 */
#include "core/io/parquet/thrift.h"

enum {
    T_TRUE = 1,
    T_FALSE,
    T_BYTE,
    T_I16,
    T_I32,
    T_I64,
    T_DOUBLE,
    T_BINARY,
    T_LIST,
    T_SET,
    T_MAP,
    T_STRUCT,
    T_UUID
};

uint64_t take_varint(byte_reader *r) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = take_unsigned(r, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader_break(r);
    return 0;
}

static thrift_field take_value(byte_reader *, unsigned type, unsigned depth);

/* Outside a struct, a boolean takes a byte. So every item does, and a false count soon runs out of them. */
static void skip_item(byte_reader *r, unsigned type, unsigned depth) {
    take_value(r, type == T_TRUE || type == T_FALSE ? T_BYTE : type, depth);
}

static span taken_since(span before, const byte_reader *r) {
    return (span){before.data, r->broken ? 0 : before.size - r->rest.size};
}

static thrift_field take_list(byte_reader *r, unsigned depth) {
    uint64_t head = take_unsigned(r, 1), count = head >> 4 == 15 ? take_varint(r) : head >> 4;
    span before = r->rest;
    for (uint64_t i = 0; i < count && !r->broken; i++)
        skip_item(r, head & 15, depth);
    return (thrift_field){true, r->broken || (head & 15) != T_STRUCT ? 0 : (int64_t)count,
                          taken_since(before, r)};
}

static void skip_map(byte_reader *r, unsigned depth) {
    uint64_t count = take_varint(r), types = count ? take_unsigned(r, 1) : 0;
    for (uint64_t i = 0; i < count && !r->broken; i++) {
        skip_item(r, (unsigned)types >> 4, depth);
        skip_item(r, types & 15, depth);
    }
}

/* `out` may be NULL. */
static void take_fields(byte_reader *r, unsigned depth, thrift_struct *out) {
    for (uint64_t id = 0, head; (head = take_unsigned(r, 1));) {
        id = head >> 4 ? id + (head >> 4) : (uint64_t)take_zigzag(r);
        thrift_field field = take_value(r, head & 15, depth);
        if (out && id < THRIFT_FIELDS)
            out->at[id] = field;
    }
}

static thrift_field take_value(byte_reader *r, unsigned type, unsigned depth) {
    span before = r->rest;
    switch (depth < THRIFT_MAX_DEPTH ? type : 0) {
    case T_TRUE:
    case T_FALSE:
        return (thrift_field){true, type == T_TRUE};
    case T_BYTE:
        return (thrift_field){true, (int64_t)take_unsigned(r, 1)};
    case T_I16:
    case T_I32:
    case T_I64:
        return (thrift_field){true, take_zigzag(r)};
    case T_DOUBLE:
    case T_UUID:
        return (thrift_field){true, 0, take_bytes(r, type == T_UUID ? 16 : 8)};
    case T_BINARY:
        return (thrift_field){true, 0, take_bytes(r, take_varint(r))};
    case T_LIST:
    case T_SET:
        return take_list(r, depth + 1);
    case T_MAP:
        skip_map(r, depth + 1);
        return (thrift_field){true};
    case T_STRUCT:
        take_fields(r, depth + 1, NULL);
        return (thrift_field){true, 0, taken_since(before, r)};
    default:
        reader_break(r);
        return (thrift_field){0};
    }
}

thrift_struct take_struct(byte_reader *r) {
    thrift_struct fields = {0};
    take_fields(r, 0, &fields);
    return fields;
}
