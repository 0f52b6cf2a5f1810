/* Finds which libraries call a function that has wide instructions. A breakpoint traps only once,
 * so it would show only the first caller. But each library calls another through an entry of its
 * own in its global offset table, and that entry is pointed at a stub which sets a flag. */
#include "audit.h"

#include <stddef.h>
#include <sys/mman.h>

struct call {
    _Atomic bool made;
    uintptr_t target;
    uintptr_t *entry;
    uintptr_t seen; /* what the entry held when it was last read or written */
    bool made_in_trial;
};

/* ---- The entries ---- */

/* The loader has made most addresses in the dynamic section absolute, unless it is read-only. */
static const Elf64_Rela *relocations(const struct segment *segment, int64_t table_tag,
                                     int64_t size_tag, int64_t *count)
{
    uintptr_t table = 0;
    *count = 0;
    for (const Elf64_Dyn *tag = segment->dynamic; tag && tag->d_tag != DT_NULL; tag++)
        if (tag->d_tag == table_tag)
            table = tag->d_un.d_ptr;
        else if (tag->d_tag == size_tag)
            *count = (int64_t)(tag->d_un.d_val / sizeof(Elf64_Rela));
    return (const Elf64_Rela *)at_address(table < segment->base ? segment->base + table : table);
}

/* Returns how many there are. `calls` may be NULL. */
static int64_t list_entries(const struct segment *segment, struct call *calls)
{
    static const int64_t tags[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    int64_t found = 0;
    for (int64_t table = 0; table < COUNT_OF(tags); table++) {
        int64_t count = 0;
        const Elf64_Rela *list = relocations(segment, tags[table][0], tags[table][1], &count);
        for (int64_t i = 0; i < count; i++) {
            uint64_t type = ELF64_R_TYPE(list[i].r_info);
            if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
                continue;
            if (calls)
                calls[found].entry = (uintptr_t *)at_address(segment->base + list[i].r_offset);
            found++;
        }
    }
    return found;
}

/* An entry that is bound lazily changes when it is first called. */
static bool has_changed(struct call *call)
{
    uintptr_t now = *call->entry;
    if (now == call->seen)
        return false;
    call->target = call->seen = now;
    return true;
}

/* An instruction above the ceiling in the function that the call leads to, if that is in another
 * library, which is then `callee`. Else NULL. */
static const struct site *wide_site(const struct segment *caller, const struct call *call,
                                    const struct segment *all, enum isa ceiling,
                                    const struct segment **callee)
{
    while (all && (all->unloaded || call->target - (uintptr_t)all->code >= (uintptr_t)all->bytes))
        all = all->next;
    if (!all || all->base == caller->base)
        return NULL;
    *callee = all;
    int64_t function = (int64_t)(call->target - (uintptr_t)all->code);
    for (int64_t i = first_site_from(&all->sites, function);
         i < all->sites.count && all->sites.list[i].function == function; i++)
        if ((enum isa)all->sites.list[i].isa > ceiling)
            return &all->sites.list[i];
    return NULL;
}

/* ---- Setting the flag ---- */

/* The code is never freed, since a library may have kept its address. r11 is free at a call. */
static void redirect_to_stub(struct call *call)
{
    enum { ADDRESS_AT = 6, STUB_BYTES = 32, BLOCK_BYTES = 4096 };
    static const char code[] = "\xf3\x0f\x1e\xfa"  /* endbr64 */
                               "\x49\xbb........"  /* movabs $call, %r11 */
                               "\x41\xc6\x03\x01"  /* movb $1, (%r11) */
                               "\x41\xff\x63\x08"; /* jmp *8(%r11) */
    _Static_assert(offsetof(struct call, made) == 0 && offsetof(struct call, target) == 8,
                   "the code above knows these offsets");
    static uint8_t *stub;
    if ((uintptr_t)stub % BLOCK_BYTES == 0) {
        void *block = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED)
            return;
        stub = block;
    }
    memcpy(stub, code, sizeof code);
    memcpy(stub + ADDRESS_AT, &(uintptr_t){(uintptr_t)call}, sizeof(uintptr_t));
    if (audit_make_writable((uint8_t *)call->entry, sizeof *call->entry))
        *call->entry = call->seen = (uintptr_t)stub;
    stub += STUB_BYTES;
}

static void watch_calls(struct segment *segment, const struct segment *all, enum isa ceiling)
{
    if (!segment->calls) {
        segment->call_count = list_entries(segment, NULL);
        segment->calls = allocate(segment->call_count, sizeof *segment->calls);
        list_entries(segment, segment->calls);
    }
    for (struct call *call = segment->calls; call < segment->calls + segment->call_count; call++) {
        const struct segment *callee = NULL;
        has_changed(call);
        if (call->seen == call->target && wide_site(segment, call, all, ceiling, &callee))
            redirect_to_stub(call);
    }
}

/* ---- A trial ---- */

void audit_begin_calls(struct segment *all, enum isa ceiling)
{
    for (struct segment *segment = all; segment; segment = segment->next)
        if (!segment->unloaded)
            watch_calls(segment, all, ceiling);
    for (struct segment *segment = all; segment; segment = segment->next)
        for (int64_t i = 0; i < segment->call_count; i++)
            segment->calls[i].made = false;
}

void audit_end_calls(struct segment *all)
{
    for (struct segment *segment = all; segment; segment = segment->next)
        for (int64_t i = 0; i < segment->call_count; i++) {
            struct call *call = &segment->calls[i];
            call->made_in_trial = (!segment->unloaded && has_changed(call)) || call->made;
        }
}

void audit_note_callers(const struct segment *all, enum isa ceiling, struct audit_record *record)
{
    for (const struct segment *caller = all; caller; caller = caller->next)
        for (int64_t i = 0; i < caller->call_count; i++) {
            const struct segment *callee = NULL;
            const struct site *site =
                caller->calls[i].made_in_trial
                    ? wide_site(caller, &caller->calls[i], all, ceiling, &callee)
                    : NULL;
            if (site)
                audit_note_caller(callee, site, basename(caller->file), record);
        }
}
