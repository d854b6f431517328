/* A chunk is an optional dictionary page and then data pages, each after a header. A data page says which
 * rows are not null (the "definition levels"), and then holds those rows' values:
 *
 *     version 1    compressed( size of the levels | levels | values )
 *     version 2    levels | compressed( values )                        the header has the levels' size
 *
 * Here E_MALFORMED carries no message until parquet_read_chunk names the column. */
#include "core/io/parquet/pages.h"

#include <isa-l/crc.h>

#include "core/io/parquet/codecs.h"
#include "core/io/parquet/encodings.h"
#include "core/io/parquet/values.h"

enum { DATA_PAGE, INDEX_PAGE, DICTIONARY_PAGE, DATA_PAGE_2 };
enum {
    PLAIN,
    PLAIN_DICTIONARY = 2,
    RLE,
    BIT_PACKED,
    DELTA,
    DELTA_LENGTHS,
    DELTA_BYTES,
    RLE_DICTIONARY,
    SPLIT_BYTES
};

/* Field ids. */
enum {
    PAGE_TYPE = 1,
    PAGE_UNPACKED,
    PAGE_PACKED,
    PAGE_CHECKSUM,
    PAGE_DATA,
    PAGE_DICTIONARY = 7,
    PAGE_DATA_2
};
enum { V1_COUNT = 1, V1_ENCODING, V1_LEVEL_ENCODING };
enum { V2_COUNT = 1, V2_ENCODING = 4, V2_LEVELS_SIZE, V2_REPETITIONS_SIZE, V2_IS_COMPRESSED };

typedef struct {
    ctx *cx;
    chunk_reading *chunk;
    const parquet_column *column;
    buffer *texts;
    arena *page_memory, *chunk_memory;
    const double *entries; /* of the dictionary */
    size_t entry_count;
} decoder;

/* Text is borrowed from its page, which must then last. */
static arena *memory_for_bytes(const decoder *d) {
    return d->column->meaning >= MEANS_TEXT ? d->chunk->keep : d->page_memory;
}

static status unpack(const decoder *d, bool compressed, span packed, size_t size, byte_reader *out) {
    int64_t codec = d->column->chunks[d->chunk->group].codec;
    *out = (byte_reader){packed};
    if (!compressed || codec == CODEC_NONE || !size)
        return OK;
    char *bytes = TRY_RAW(d->cx, memory_for_bytes(d), char, size);
    *out = (byte_reader){{bytes, size}};
    return parquet_decompress(d->cx, codec, packed, bytes, size);
}

/* All the lengths, and then all the bytes. */
static status take_delta_lengths(const decoder *d, byte_reader *r, size_t count, span *out) {
    uint32_t *sizes = TRY_RAW(d->cx, d->page_memory, uint32_t, count);
    take_deltas(r, sizeof *sizes, count, (char *)sizes);
    for (size_t i = 0; i < count && !r->broken; i++)
        out[i] = take_bytes(r, sizes[i]);
    return r->broken ? E_MALFORMED : OK;
}

/* How much of each value repeats the start of the one before, and then the rest of each. */
static status take_delta_bytes(const decoder *d, byte_reader *r, size_t count, span *out) {
    uint32_t *shared = TRY_RAW(d->cx, d->page_memory, uint32_t, count);
    take_deltas(r, sizeof *shared, count, (char *)shared);
    TRY(take_delta_lengths(d, r, count, out));
    size_t total = 0;
    for (size_t i = 0, before = 0; i < count; total += before, i++) {
        if (shared[i] > before)
            return E_MALFORMED;
        before = shared[i] + out[i].size;
    }
    TRY(parquet_charge(d->cx, d->chunk->file, total));
    char *at = TRY_RAW(d->cx, memory_for_bytes(d), char, total);
    for (size_t i = 0; i < count; at += out[i++].size) {
        copy_bytes(at, i ? out[i - 1].data : "", shared[i]);
        copy_bytes(at + shared[i], out[i].data, out[i].size);
        out[i] = (span){at, shared[i] + out[i].size};
    }
    return OK;
}

static status take_byte_arrays(const decoder *d, byte_reader *r, int64_t encoding, stored_values *v) {
    const parquet_column *c = d->column;
    span *spans = TRY_RAW(d->cx, d->page_memory, span, v->count);
    v->spans = spans;
    if (encoding == DELTA_LENGTHS || encoding == DELTA_BYTES)
        TRY((encoding == DELTA_BYTES ? take_delta_bytes : take_delta_lengths)(d, r, v->count, spans));
    else if (encoding != PLAIN)
        return E_MALFORMED;
    for (size_t i = 0; i < v->count; i++) {
        if (encoding == PLAIN)
            spans[i] = take_bytes(r, take_unsigned(r, 4));
        if (r->broken || (c->width && spans[i].size != c->width) ||
            (c->meaning == MEANS_SIGNED && spans[i].size > MAX_DECIMAL_BYTES))
            return E_MALFORMED;
    }
    return OK;
}

static status take_fixed_values(const decoder *d, byte_reader *r, int64_t encoding, stored_values *v) {
    size_t width = d->column->width, count = v->count;
    bool deltas =
        encoding == DELTA && (d->column->stored == STORED_INT32 || d->column->stored == STORED_INT64);
    span bytes = take_bytes(r, deltas ? 0 : count * width);
    if (r->broken || !(deltas || encoding == PLAIN || encoding == SPLIT_BYTES) ||
        (d->column->meaning == MEANS_SIGNED && width > MAX_DECIMAL_BYTES))
        return E_MALFORMED;
    v->fixed = bytes.data;
    if (encoding == PLAIN)
        return OK;
    char *plain = TRY_RAW(d->cx, memory_for_bytes(d), char, count * width);
    v->fixed = plain;
    if (deltas)
        take_deltas(r, width, count, plain);
    for (size_t i = 0; !deltas && i < count; i++) /* all the first bytes come first, then all the second */
        for (size_t k = 0; k < width; k++)
            plain[i * width + k] = bytes.data[k * count + i];
    return r->broken ? E_MALFORMED : OK;
}

static status add_texts(const decoder *d, stored_values v, double *out) {
    span *texts = (span *)buffer_room(d->texts, v.count * sizeof(span));
    if (!texts)
        return buffer_status(d->cx, d->texts);
    size_t first = d->texts->size / sizeof(span);
    d->texts->size += v.count * sizeof(span);
    for (size_t i = 0; i < v.count; i++) {
        char scratch[VALUE_TEXT_SIZE];
        texts[i] = value_to_text(d->column, stored_value(d->column, v, i), scratch);
        if (d->column->meaning < MEANS_TEXT)
            TRY(arena_text(d->cx, d->chunk->keep, texts[i].data, texts[i].size, &texts[i].data));
        out[i] = (double)(first + i);
    }
    return OK;
}

/* Values that are written out, and not as indices. */
static status take_values(const decoder *d, byte_reader *r, int64_t encoding, size_t count, double *out) {
    const parquet_column *c = d->column;
    stored_values v = {count};
    bool arrays = c->stored == STORED_BYTES || (c->stored == STORED_FIXED_BYTES && encoding == DELTA_BYTES);
    if (!count || c->stored == STORED_BOOLEAN)
        return count ? E_MALFORMED : OK;
    TRY((arrays ? take_byte_arrays : take_fixed_values)(d, r, encoding, &v));
    if (d->chunk->as_text)
        return add_texts(d, v, out);
    d->chunk->needs_text = !values_to_numbers(c, v, out);
    return OK;
}

/* Booleans are read as indices too, into false and true. */
static status take_indexed_values(const decoder *d, byte_reader *r, int64_t encoding, size_t count,
                                  double *out) {
    uint32_t *indices = TRY_RAW(d->cx, d->page_memory, uint32_t, count);
    if (encoding == PLAIN) {
        take_bit_packed(r, 1, count, indices);
    } else {
        uint64_t head = take_unsigned(r, encoding == RLE ? 4 : 1); /* the runs' size, or the indices' width */
        take_runs(r, encoding == RLE ? 1 : (unsigned)head, count, indices);
    }
    if (r->broken)
        return E_MALFORMED;
    const double *entries = d->entries;
    for (size_t i = 0, limit = d->entry_count; i < count; i++) {
        if (indices[i] >= limit)
            return E_MALFORMED;
        out[i] = entries[indices[i]];
    }
    return OK;
}

/* Counts the rows that are not null. `*flags` stays NULL if one run says that all are. */
static status take_presence(const decoder *d, byte_reader levels, int64_t encoding, size_t rows,
                            uint32_t **flags, size_t *present) {
    byte_reader ahead = levels;
    *present = rows;
    if (!d->column->optional ||
        (encoding == RLE && take_varint(&ahead) == 2 * rows && take_unsigned(&ahead, 1) == 1))
        return OK;
    uint32_t *found = *flags = TRY_RAW(d->cx, d->page_memory, uint32_t, rows);
    if (encoding == RLE)
        take_runs(&levels, 1, rows, found);
    if (levels.broken || (encoding != RLE && encoding != BIT_PACKED))
        return E_MALFORMED;
    for (size_t i = 0; encoding == BIT_PACKED && i < rows; i++) /* obsolete, and with the highest bit first */
        found[i] = (uint8_t)levels.rest.data[i / 8] >> (7 - i % 8) & 1;
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        count += found[i] != 0;
    *present = count;
    return OK;
}

typedef struct {
    size_t rows;
    int64_t encoding, level_encoding;
    byte_reader levels, values;
} data_page;

static status open_data_page(const decoder *d, const thrift_struct *header, span packed, data_page *out) {
    size_t size = (size_t)header->at[PAGE_UNPACKED].number;
    if (header->at[PAGE_TYPE].number == DATA_PAGE) {
        thrift_struct v1 = struct_in(header->at[PAGE_DATA]);
        *out = (data_page){(size_t)v1.at[V1_COUNT].number, v1.at[V1_ENCODING].number,
                           v1.at[V1_LEVEL_ENCODING].number};
        TRY(unpack(d, true, packed, size, &out->values));
        if (d->column->optional)
            out->levels.rest =
                take_bytes(&out->values, out->level_encoding == RLE ? take_unsigned(&out->values, 4)
                                                                    : divide_up(out->rows, 8));
        return out->values.broken ? E_MALFORMED : OK;
    }
    thrift_struct v2 = struct_in(header->at[PAGE_DATA_2]);
    byte_reader r = {packed};
    take_bytes(&r, (size_t)v2.at[V2_REPETITIONS_SIZE].number);
    *out = (data_page){(size_t)v2.at[V2_COUNT].number,
                       v2.at[V2_ENCODING].number,
                       RLE,
                       {take_bytes(&r, (size_t)v2.at[V2_LEVELS_SIZE].number)}};
    size_t levels_size = packed.size - r.rest.size;
    if (r.broken || levels_size > size)
        return E_MALFORMED;
    return unpack(d, !v2.at[V2_IS_COMPRESSED].present || v2.at[V2_IS_COMPRESSED].number, r.rest,
                  size - levels_size, &out->values);
}

static status read_data_page(const decoder *d, data_page *page, double *out) {
    uint32_t *flags = NULL;
    size_t present;
    TRY(take_presence(d, page->levels, page->level_encoding, page->rows, &flags, &present));
    bool indexed = d->column->stored == STORED_BOOLEAN
                       ? page->encoding == PLAIN || page->encoding == RLE
                       : page->encoding == PLAIN_DICTIONARY || page->encoding == RLE_DICTIONARY;
    if (present)
        TRY((indexed ? take_indexed_values : take_values)(d, &page->values, page->encoding, present, out));
    /* From the back, the values move out to their rows. */
    for (size_t row = page->rows; flags && present < row && !d->chunk->needs_text; row--)
        out[row - 1] = flags[row - 1] ? out[--present] : NAN;
    return OK;
}

static status read_dictionary_page(decoder *d, const thrift_struct *header, span packed) {
    byte_reader r;
    size_t count = (size_t)struct_in(header->at[PAGE_DICTIONARY]).at[V1_COUNT].number;
    TRY(unpack(d, true, packed, (size_t)header->at[PAGE_UNPACKED].number, &r));
    if (d->entries || count > r.rest.size)
        return E_MALFORMED;
    double *entries = TRY_RAW(d->cx, d->chunk_memory, double, count);
    d->entries = entries;
    d->entry_count = count;
    return take_values(d, &r, PLAIN, count, entries);
}

/* Adds the page's rows to `*done`. */
static status read_page(decoder *d, byte_reader *r, size_t rows, size_t *done) {
    size_t before = r->rest.size;
    thrift_struct header = take_struct(r);
    size_t size = (size_t)header.at[PAGE_UNPACKED].number;
    span packed = take_bytes(r, (size_t)header.at[PAGE_PACKED].number);
    if (r->broken || size > INT32_MAX || packed.size > INT32_MAX)
        return E_MALFORMED;
    TRY(parquet_charge(d->cx, d->chunk->file, MAX(size, before - r->rest.size)));
    if (header.at[PAGE_CHECKSUM].present && crc32_gzip_refl(0, (const uint8_t *)packed.data, packed.size) !=
                                                (uint32_t)header.at[PAGE_CHECKSUM].number)
        return E_MALFORMED;
    int64_t type = header.at[PAGE_TYPE].number;
    if (type != DATA_PAGE && type != DATA_PAGE_2)
        return type == DICTIONARY_PAGE ? read_dictionary_page(d, &header, packed) : OK;
    data_page page;
    TRY(open_data_page(d, &header, packed, &page));
    if (page.rows > rows - *done)
        return E_MALFORMED;
    TRY(read_data_page(d, &page, d->chunk->values + *done));
    *done += page.rows;
    return OK;
}

static status read_pages(decoder *d) {
    const chunk_reading *chunk = d->chunk;
    const size_t *starts = chunk->file->group_starts + chunk->group;
    byte_reader r = {span_from(chunk->file->pages, d->column->chunks[chunk->group].offset)};
    for (size_t done = 0, rows = starts[1] - starts[0]; done < rows && !chunk->needs_text;) {
        arena_free(d->page_memory);
        TRY(ctx_poll(d->cx));
        TRY(read_page(d, &r, rows, &done));
    }
    return OK;
}

status parquet_read_chunk(ctx *cx, chunk_reading *chunk) {
    static const double booleans[] = {0, 1};
    SCRATCH(tmp, cx);
    SCRATCH(page_memory, cx);
    BUFFER(texts, cx);
    decoder d = {cx, chunk, chunk->column, &texts, page_memory, tmp};
    if (chunk->column->meaning == MEANS_BOOLEAN) {
        buffer_add(&texts, (span[]){span_of("false"), span_of("true")}, 2 * sizeof(span));
        d.entries = booleans;
        d.entry_count = COUNT_OF(booleans);
    }
    status result = read_pages(&d);
    if (result == E_MALFORMED) {
        char where[128];
        text_format(where, sizeof where, "column \"%.*s\"", SPAN_EXCERPT(chunk->column->name));
        return parquet_refuse_damage(cx, where);
    }
    TRY(result);
    chunk->text_count = texts.size / sizeof(span);
    return buffer_keep(cx, &texts, chunk->keep, (void **)&chunk->texts);
}
