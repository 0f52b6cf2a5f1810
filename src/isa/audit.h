/* The audit: which instructions above a ceiling this process runs. */
#ifndef SHAKEDOWN_ISA_AUDIT_H
#define SHAKEDOWN_ISA_AUDIT_H

#include "isa.h"

#include <elf.h>

/* The loader and the kernel hand out addresses as numbers. */
static inline uint8_t *at_address(uintptr_t address)
{
    return (uint8_t *)address; // NOLINT(performance-no-int-to-ptr)
}

/* ---- audit.c: for the main thread only ---- */

/* Local. Reads all loaded code, and from now on whatever is loaded; it handles SIGTRAP. */
bool audit_open(struct text *error);
void audit_close(void);

/* Local. Watches every instruction above the ceiling, again if it has run before. */
void audit_watch(enum isa ceiling);

/* Local. "" unless some thread would not survive a breakpoint. */
struct text audit_warn_of_blocked_traps(void);

/* The pages stay executable. */
bool audit_make_writable(uint8_t *start, int64_t bytes);

/* ---- audit_scan.c ---- */

/* An instruction that needs more than SSE4.2. Offsets count from the start of its code. */
struct site {
    uint32_t offset, function;
    uint8_t first_byte, isa;
    _Atomic bool ran;
};

struct sites {
    struct site *list; /* by offset; the caller frees it */
    int64_t count;
    int64_t unread_bytes; /* left alone, because they may be data */
};

/* The index of the first site at or after `offset`. It avoids bsearch, because the handler of a
 * trap must call nothing that may itself have breakpoints. */
static inline int64_t first_site_from(const struct sites *sites, int64_t offset)
{
    struct span rest = span(0, sites->count);
    while (length(rest) > 0) {
        int64_t middle = (rest.begin + rest.end) / 2;
        rest = sites->list[middle].offset < offset ? span(middle + 1, rest.end)
                                                   : span(rest.begin, middle);
    }
    return rest.begin;
}

/* Whether this build has a decoder. Without one, all code is unread. */
bool audit_can_decode(void);

/* The code must be shorter than 4 GiB. `unwind_index` is its object's .eh_frame_hdr, or NULL. */
struct sites audit_find_sites(const uint8_t *code, int64_t bytes, const uint8_t *unwind_index);

/* ---- audit_symbol.c ---- */

/* Names the function that begins at `function` and holds `instruction`, both relative to `base`,
 * where `file` was loaded. One that has no symbol is named by its address, as in "+0x16d800". */
void audit_name_function(const char *file, uintptr_t base, uintptr_t function,
                         uintptr_t instruction, char *name, size_t size);

/* ---- audit_findings.c ---- */

/* An executable segment of a loaded object. None is ever freed, since a trap may be on its way. */
struct segment {
    struct segment *next;
    char *file;
    uintptr_t base; /* what the file's addresses are relative to */
    uint8_t *code;
    int64_t bytes;
    struct sites sites;
    const Elf64_Dyn *dynamic; /* its object's dynamic section, or NULL */
    struct call *calls;       /* those that its object can make to others */
    int64_t call_count;
    bool writable;
    int64_t seen_in_pass;
    _Atomic bool unloaded;
};

/* In audit.c. If the segment is glibc's, it drops the sites that may run with SIGTRAP blocked. */
void audit_spare_glibc(struct segment *segment, enum isa built_for);

/* Adds the sites that have run since the last call, and what is and is not watched. */
void audit_note_segment(struct segment *segment, enum isa ceiling, uintptr_t asked_for,
                        const char *host, struct audit_record *record);

void audit_add_finding(struct audit_record *record, const struct audit_finding *finding);

/* Names a caller of the function that holds `site`, if that function is among the breaches. */
void audit_note_caller(const struct segment *segment, const struct site *site, const char *caller,
                       struct audit_record *record);

/* Every rank of `comm` brings its own record, and leaves with that of all, and its `own` breach. */
void audit_merge_ranks(struct audit_record *record, MPI_Comm comm);

/* ---- audit_calls.c: for the main thread only. `all` is the list of segments. ---- */

/* Between these two, calls from one library to another's functions above the ceiling are noted. */
void audit_begin_calls(struct segment *all, enum isa ceiling);
void audit_end_calls(struct segment *all);

/* Gives each finding of the record the libraries that made such a call. */
void audit_note_callers(const struct segment *all, enum isa ceiling, struct audit_record *record);

#endif
