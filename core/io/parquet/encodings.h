/* Parquet's ways of packing integers. Each takes exactly `count` of them, or breaks the reader. */
#pragma once

#include "core/io/parquet/thrift.h"

/* `width` bits each, 32 at most, the lowest bit first. */
void take_bit_packed(byte_reader *, unsigned width, size_t count, uint32_t *out);

/* Runs of one value and of bit-packed ones: the encoding RLE. */
void take_runs(byte_reader *, unsigned width, size_t count, uint32_t *out);

/* DELTA_BINARY_PACKED. Each is written as `size` little-endian bytes, 4 or 8. */
void take_deltas(byte_reader *, size_t size, size_t count, char *out);
