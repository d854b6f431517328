/* Writing systems, by Unicode block. utf8proc does not know a character's script. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Chinese characters, which Japanese also uses. */
static inline bool script_is_ideographic(int32_t c) {
    return (c >= 0x3400 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) || (c >= 0x20000 && c <= 0x3FFFF);
}

/* Whether the character's script is written without spaces between words. */
static inline bool script_is_unspaced(int32_t c) {
    if (c < 0x0E00)
        return false;
    return c <= 0x0EFF ||                  /* Thai and Lao */
           (c >= 0x1000 && c <= 0x109F) || /* Myanmar */
           (c >= 0x1780 && c <= 0x17FF) || /* Khmer */
           (c >= 0x3005 && c <= 0x30FF) || /* iteration marks and kana */
           (c >= 0xFF66 && c <= 0xFF9F) || /* half-width kana */
           script_is_ideographic(c);
}
