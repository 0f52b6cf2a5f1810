/* Finds the wide instructions in a stretch of code. A breakpoint in data would corrupt it, so
 * decoding starts afresh at each function, and whatever does not read as code is left alone. */
#include "audit.h"

#include "base/array.h"

#if defined(HAVE_ZYDIS) && defined(__x86_64__)

#include <Zydis/Zydis.h>

/* ---- Instructions ---- */

/* The levels differ by encoding: all that came with VEX after AVX itself counts as AVX2. */
static enum isa level_of(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.isa_ext) {
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_AVXAES:
        return ISA_AVX;
    case ZYDIS_ISA_EXT_AVX512EVEX:
    case ZYDIS_ISA_EXT_AVX512VEX:
    case ZYDIS_ISA_EXT_AMX_BF16:
    case ZYDIS_ISA_EXT_AMX_INT8:
    case ZYDIS_ISA_EXT_AMX_TILE:
        return ISA_AVX512;
    default:
        break;
    }
    switch (instruction->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return ISA_AVX512;
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return ISA_AVX2;
    default:
        return ISA_SSE42;
    }
}

static bool is_padding(const ZydisDecodedInstruction *instruction)
{
    return instruction->mnemonic == ZYDIS_MNEMONIC_NOP ||
           instruction->mnemonic == ZYDIS_MNEMONIC_INT3;
}

static bool can_end_code(const ZydisDecodedInstruction *instruction)
{
    ZydisInstructionCategory category = instruction->meta.category;
    return category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_UNCOND_BR ||
           category == ZYDIS_CATEGORY_CALL || instruction->mnemonic == ZYDIS_MNEMONIC_UD2;
}

/* ---- Stretches ---- */

struct scan {
    ZydisDecoder decoder;
    const uint8_t *code;
    struct sites sites;
};

static void add_site(struct scan *scan, int64_t offset, int64_t function, enum isa isa)
{
    struct sites *sites = &scan->sites;
    *APPEND(sites->list, sites->count) = (struct site){.offset = (uint32_t)offset,
                                                       .function = (uint32_t)function,
                                                       .first_byte = scan->code[offset],
                                                       .isa = (uint8_t)isa};
}

/* The zeros with which linkers fill gaps, whose number may be odd. */
static int64_t zeros_at(const struct scan *scan, struct span rest)
{
    int64_t zeros = 0;
    while (zeros < length(rest) && scan->code[rest.begin + zeros] == 0)
        zeros++;
    return zeros > 1 || zeros == length(rest) ? zeros : 0;
}

/* What the unwinder does not know as a function must also end as code does. */
static bool decode(struct scan *scan, struct span stretch, bool known_function)
{
    bool ended = true;
    for (int64_t at = stretch.begin; at < stretch.end;) {
        int64_t zeros = known_function ? 0 : zeros_at(scan, span(at, stretch.end));
        if (zeros > 0) {
            at += zeros;
            continue;
        }
        ZydisDecodedInstruction instruction;
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&scan->decoder, NULL, scan->code + at,
                                                        stretch.end - at, &instruction)))
            return false;
        if (level_of(&instruction) > ISA_SSE42)
            add_site(scan, at, stretch.begin, level_of(&instruction));
        if (!is_padding(&instruction))
            ended = can_end_code(&instruction);
        at += instruction.length;
    }
    return known_function || ended;
}

static void scan_stretch(struct scan *scan, struct span stretch, bool known_function)
{
    int64_t before = scan->sites.count;
    if (!decode(scan, stretch, known_function)) {
        scan->sites.count = before;
        scan->sites.unread_bytes += length(stretch);
    }
}

/* ---- Functions, from the sorted table in .eh_frame_hdr, which stripping keeps ---- */

static int32_t word_at(const uint8_t *address)
{
    int32_t word = 0;
    memcpy(&word, address, sizeof word);
    return word;
}

/* 0 unless the table has the form that every linker writes: 32-bit offsets from its header. */
static int64_t function_count(const uint8_t *index)
{
    static const uint8_t usual_form[] = {1, 0x1b, 0x03, 0x3b};
    return index && memcmp(index, usual_form, sizeof usual_form) == 0 ? word_at(index + 8) : 0;
}

/* The function's range, as offsets from `code`. It is empty if its entry has an unusual form. */
static struct span function_at(const uint8_t *index, int64_t number, const uint8_t *code)
{
    const uint8_t *entry = index + 12 + 8 * number;
    const uint8_t *begin = index + word_at(entry);
    const uint8_t *extent = index + word_at(entry + 4) + 8; /* after the length and the CIE */
    int64_t bytes = extent + word_at(extent) == begin ? word_at(extent + 4) : 0;
    return span(begin - code, begin - code + bytes);
}

bool audit_can_decode(void)
{
    return true;
}

struct sites audit_find_sites(const uint8_t *code, int64_t bytes, const uint8_t *unwind_index)
{
    struct scan scan = {.code = code};
    ZydisDecoderInit(&scan.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    int64_t done = 0;
    for (int64_t i = 0, count = function_count(unwind_index); i < count; i++) {
        struct span function = function_at(unwind_index, i, code);
        if (function.begin < done || function.end > bytes)
            continue;
        scan_stretch(&scan, span(done, function.begin), false);
        scan_stretch(&scan, function, true);
        done = function.end;
    }
    scan_stretch(&scan, span(done, bytes), false);
    return scan.sites;
}

#else

bool audit_can_decode(void)
{
    return false;
}

struct sites audit_find_sites(const uint8_t *code, int64_t bytes, const uint8_t *unwind_index)
{
    (void)code;
    (void)unwind_index;
    return (struct sites){.unread_bytes = bytes};
}

#endif
