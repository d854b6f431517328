/*     "PAR1" | each row group's column chunks | footer | the footer's size in 4 bytes | "PAR1"     */
#include "core/io/parquet/metadata.h"

#include "core/io/parquet/thrift.h"

/* Field ids. */
enum { FILE_SCHEMA = 2, FILE_GROUPS = 4, FILE_NOTES = 5, FILE_ENCRYPTION = 8 };
enum {
    NODE_TYPE = 1,
    NODE_WIDTH,
    NODE_REPETITION,
    NODE_NAME,
    NODE_CHILDREN,
    NODE_CONVERTED,
    NODE_SCALE,
    NODE_LOGICAL = 10
};
enum { GROUP_CHUNKS = 1, GROUP_ROWS = 3 };
enum { CHUNK_PATH = 1, CHUNK_DETAILS = 3 };
enum { DETAIL_CODEC = 4, DETAIL_UNPACKED = 6, DETAIL_DATA_OFFSET = 9, DETAIL_DICTIONARY_OFFSET = 11 };
enum {
    LOGICAL_DECIMAL = 5,
    LOGICAL_TIME = 7,
    LOGICAL_TIMESTAMP,
    LOGICAL_UUID = 14,
    LOGICAL_FLOAT16,
    LOGICAL_GEOMETRY = 17,
    LOGICAL_GEOGRAPHY,
};

enum { REQUIRED, OPTIONAL, REPEATED };

status parquet_refuse_damage(ctx *cx, const char *where) {
    return fail(
        cx, E_MALFORMED,
        "The Parquet file is damaged or cut short, in %s. Write it again, and send it whole with curl "
        "--data-binary.",
        where);
}

status parquet_charge(ctx *cx, parquet_file *file, size_t bytes) {
    if (bytes > file->limit || atomic_fetch_add(&file->unpacked, bytes) + bytes > file->limit)
        return refuse_unpacked_size(cx, "Parquet file", file->limit);
    return OK;
}

void parquet_leave_out(parquet_file *file, span name) {
    char text[96];
    text_format(text, sizeof text, "%.*s", SPAN_EXCERPT(name));
    name_list_add(&file->left_out, text);
}

/* The older annotation, which writers still give wherever there is one. */
static void apply_converted_type(const thrift_struct *node, parquet_column *c) {
    static const struct {
        logical_type meaning;
        unsigned scale;
    } types[] = {[0] = {MEANS_TEXT},           [4] = {MEANS_TEXT},           [5] = {MEANS_SIGNED},
                 [6] = {MEANS_DATE},           [7] = {MEANS_TIME_OF_DAY, 3}, [8] = {MEANS_TIME_OF_DAY, 6},
                 [9] = {MEANS_TIMESTAMP, 3},   [10] = {MEANS_TIMESTAMP, 6},  [11 ... 14] = {MEANS_UNSIGNED},
                 [15 ... 18] = {MEANS_SIGNED}, [19] = {MEANS_TEXT}};
    enum { CONVERTED_DECIMAL = 5 };
    uint64_t type = (uint64_t)node->at[NODE_CONVERTED].number;
    c->meaning = type < COUNT_OF(types) ? types[type].meaning : MEANS_NOTHING;
    c->scale = type == CONVERTED_DECIMAL ? (unsigned)node->at[NODE_SCALE].number
               : c->meaning              ? types[type].scale
                                         : 0;
}

/* Only what the older annotation cannot say, or may leave out. */
static void apply_logical_type(const thrift_struct *logical, parquet_column *c) {
    enum { DECIMAL_SCALE = 1, TIME_IS_UTC = 1, TIME_UNIT, UNIT_MILLIS = 1, UNIT_MICROS };
    bool timestamp = logical->at[LOGICAL_TIMESTAMP].present;
    if (timestamp || logical->at[LOGICAL_TIME].present) {
        thrift_struct time = struct_in(logical->at[timestamp ? LOGICAL_TIMESTAMP : LOGICAL_TIME]);
        thrift_struct unit = struct_in(time.at[TIME_UNIT]);
        c->meaning = timestamp ? MEANS_TIMESTAMP : MEANS_TIME_OF_DAY;
        c->scale = unit.at[UNIT_MILLIS].present ? 3 : unit.at[UNIT_MICROS].present ? 6 : 9;
        c->zone.use = timestamp && time.at[TIME_IS_UTC].number ? OFFSETS_ALIKE : OFFSETS_ABSENT;
    } else if (logical->at[LOGICAL_DECIMAL].present) {
        c->meaning = MEANS_SIGNED;
        c->scale = (unsigned)struct_in(logical->at[LOGICAL_DECIMAL]).at[DECIMAL_SCALE].number;
    } else if (logical->at[LOGICAL_UUID].present || logical->at[LOGICAL_FLOAT16].present) {
        c->meaning = logical->at[LOGICAL_UUID].present ? MEANS_UUID : MEANS_REAL;
    } else if (logical->at[LOGICAL_GEOMETRY].present || logical->at[LOGICAL_GEOGRAPHY].present) {
        c->meaning = MEANS_NOTHING;
    }
}

/* Whether values stored this way can have this meaning. What converts them relies on it. */
static bool is_coherent(const parquet_column *c) {
    bool integer = c->stored == STORED_INT32 || c->stored == STORED_INT64, bytes = c->stored >= STORED_BYTES;
    switch (c->meaning) {
    case MEANS_SIGNED:
        return (integer || bytes) && c->scale <= MAX_DECIMAL_SCALE;
    case MEANS_REAL:
        return c->stored == STORED_FLOAT || c->stored == STORED_DOUBLE || c->width == 2;
    case MEANS_TIMESTAMP:
        return integer || c->stored == STORED_INT96;
    case MEANS_UUID:
        return c->width == 16;
    case MEANS_TEXT:
    case MEANS_BYTES:
        return bytes;
    default:
        return integer || c->meaning == MEANS_BOOLEAN || c->meaning == MEANS_NOTHING;
    }
}

static bool describe_leaf(const thrift_struct *node, parquet_column *c) {
    static const struct {
        size_t width;
        logical_type meaning;
    } plain[] = {{0, MEANS_BOOLEAN}, {4, MEANS_SIGNED}, {8, MEANS_SIGNED}, {12, MEANS_TIMESTAMP},
                 {4, MEANS_REAL},    {8, MEANS_REAL},   {0, MEANS_BYTES},  {0, MEANS_BYTES}};
    uint64_t type = (uint64_t)node->at[NODE_TYPE].number, width = (uint64_t)node->at[NODE_WIDTH].number;
    if (type >= COUNT_OF(plain) || (type == STORED_FIXED_BYTES && (!width || width > INT32_MAX)))
        return false;
    c->stored = (physical_type)type;
    c->width = type == STORED_FIXED_BYTES ? width : plain[type].width;
    c->meaning = plain[type].meaning;
    c->optional = node->at[NODE_REPETITION].number == OPTIONAL;
    c->zone.use = OFFSETS_ABSENT;
    if (node->at[NODE_CONVERTED].present)
        apply_converted_type(node, c);
    thrift_struct logical = struct_in(node->at[NODE_LOGICAL]);
    apply_logical_type(&logical, c);
    return is_coherent(c);
}

/* The schema is a tree, listed depth first. Takes one of the root's children with all that is under it. */
static bool take_column(byte_reader *nodes, size_t *leaves, parquet_column *c) {
    thrift_struct node = take_struct(nodes);
    *c = (parquet_column){.name = node.at[NODE_NAME].bytes.data ? node.at[NODE_NAME].bytes : span_of(""),
                          .leaf = *leaves};
    bool flat = node.at[NODE_TYPE].present && !node.at[NODE_CHILDREN].number &&
                node.at[NODE_REPETITION].number != REPEATED;
    if (flat && !describe_leaf(&node, c))
        return false;
    for (size_t pending = 0;; pending--, node = take_struct(nodes)) {
        uint64_t children = (uint64_t)node.at[NODE_CHILDREN].number;
        if (nodes->broken || children > nodes->rest.size)
            return false;
        *leaves += !children && node.at[NODE_TYPE].present;
        if (!(pending += children))
            return text_valid_length(c->name) == c->name.size;
    }
}

static status read_schema(ctx *cx, thrift_field schema, const dictionary *wanted, arena *keep,
                          parquet_file *file) {
    byte_reader nodes = {schema.bytes};
    uint64_t count = (uint64_t)take_struct(&nodes).at[NODE_CHILDREN].number;
    if (nodes.broken || count >= (uint64_t)schema.number)
        return parquet_refuse_damage(cx, "its schema");
    if (count > MAX_COLUMNS)
        return fail(cx, E_TOO_LARGE, "The table has %zu columns; the limit is %d.", (size_t)count,
                    MAX_COLUMNS);
    file->columns = TRY_RAW(cx, keep, parquet_column, count);
    for (size_t leaves = 0; count; count--) {
        parquet_column *c = &file->columns[file->count];
        if (!take_column(&nodes, &leaves, c))
            return parquet_refuse_damage(cx, "its schema");
        TRY(tidy_text(cx, c->name, keep, &c->name));
        if (wanted && dictionary_match(wanted, c->name) == NOT_FOUND)
            continue;
        if (c->meaning == MEANS_NOTHING)
            parquet_leave_out(file, c->name);
        file->count += c->meaning != MEANS_NOTHING;
    }
    return OK;
}

/* Adds the chunk's unpacked size, as it is declared, to `*declared`. */
static status read_chunk(ctx *cx, const thrift_struct *chunk, const parquet_file *file, size_t *declared,
                         column_chunk *out) {
    if (chunk->at[CHUNK_PATH].bytes.size)
        return fail(
            cx, E_INVALID,
            "This Parquet file only lists others, which hold the rows. Send one of those, or join them.");
    thrift_struct details = struct_in(chunk->at[CHUNK_DETAILS]);
    size_t data = (size_t)details.at[DETAIL_DATA_OFFSET].number,
           entries = (size_t)details.at[DETAIL_DICTIONARY_OFFSET].number;
    *out = (column_chunk){entries && (entries < data || !data) ? entries : data,
                          details.at[DETAIL_CODEC].number};
    if (!details.at[DETAIL_CODEC].present || out->offset > file->pages.size)
        return parquet_refuse_damage(cx, "its list of row groups");
    *declared += MIN((size_t)details.at[DETAIL_UNPACKED].number, file->limit + 1);
    return *declared > file->limit ? refuse_unpacked_size(cx, "Parquet file", file->limit) : OK;
}

static status read_groups(ctx *cx, thrift_field list, arena *keep, parquet_file *file) {
    byte_reader groups = {list.bytes};
    file->groups = (size_t)list.number;
    if (size_product(file->groups, MAX(file->count, 1)) > list.bytes.size)
        return parquet_refuse_damage(cx, "its list of row groups");
    file->group_starts = TRY_NEW(cx, keep, size_t, file->groups + 1);
    for (size_t j = 0; j < file->count; j++)
        file->columns[j].chunks = TRY_RAW(cx, keep, column_chunk, file->groups);
    for (size_t g = 0, declared = 0; g < file->groups; g++) {
        thrift_struct group = take_struct(&groups);
        size_t rows = (size_t)group.at[GROUP_ROWS].number;
        if (rows > MAX_ROWS - file->rows)
            return fail(cx, E_TOO_LARGE, "The table has more than %zu rows, which is the limit.", MAX_ROWS);
        file->group_starts[g + 1] = file->rows += rows;
        byte_reader chunks = {group.at[GROUP_CHUNKS].bytes};
        for (size_t j = 0, leaf = 0; j < file->count; leaf++) {
            thrift_struct chunk = take_struct(&chunks);
            if (chunks.broken)
                return parquet_refuse_damage(cx, "its list of row groups");
            if (leaf == file->columns[j].leaf)
                TRY(read_chunk(cx, &chunk, file, &declared, &file->columns[j++].chunks[g]));
        }
    }
    return OK;
}

/* Parquet keeps instants in UTC, and pandas notes beside them if they were local. A model must then not take
 * a time with no offset for UTC. */
static void mark_local_times(span notes, parquet_file *file) {
    static const char key[] = "\"timezone\": \"";
    bool local = false;
    for (const char *at; notes.size && (at = memmem(notes.data, notes.size, key, strlen(key)));) {
        notes = span_from(notes, (size_t)(at - notes.data) + strlen(key));
        local |= !span_starts(notes, "UTC\"");
    }
    for (parquet_column *c = file->columns; local && c < file->columns + file->count; c++)
        c->zone.use = c->zone.use == OFFSETS_ALIKE ? OFFSETS_VARIED : c->zone.use;
}

status parquet_read_metadata(ctx *cx, span bytes, const dictionary *wanted, arena *keep, parquet_file *file) {
    enum { MAGIC_SIZE = 4, TAIL_SIZE = 8 };
    if (bytes.size < MAGIC_SIZE + TAIL_SIZE)
        return parquet_refuse_damage(cx, "its footer");
    byte_reader tail = {span_from(bytes, bytes.size - TAIL_SIZE)};
    size_t size = take_unsigned(&tail, 4);
    if (!span_is(tail.rest, "PAR1") || size > bytes.size - MAGIC_SIZE - TAIL_SIZE)
        return parquet_refuse_damage(cx, "its footer");
    file->pages = (span){bytes.data, bytes.size - TAIL_SIZE - size};
    byte_reader footer = {{bytes.data + file->pages.size, size}};
    thrift_struct top = take_struct(&footer);
    if (footer.broken)
        return parquet_refuse_damage(cx, "its footer");
    if (top.at[FILE_ENCRYPTION].present)
        return fail(cx, E_INVALID, "The Parquet file is encrypted. Write it again without encryption.");
    TRY(read_schema(cx, top.at[FILE_SCHEMA], wanted, keep, file));
    mark_local_times(top.at[FILE_NOTES].bytes, file);
    return read_groups(cx, top.at[FILE_GROUPS], keep, file);
}
