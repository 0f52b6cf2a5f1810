/* Puts a breakpoint on every instruction above the ceiling. One that runs traps once, is noted and
 * put back, so a clean run costs nothing. */
#include "audit.h"

#include "base/files.h"
#include "hold.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BREAKPOINT = 0xcc };

static struct {
    struct segment *_Atomic segments;
    pthread_mutex_t lock; /* over a pass through the loaded objects, and what it writes */
    int64_t pass;
    enum isa ceiling, glibc_built_for;
    uintptr_t page_bytes;
    const struct r_debug *loader;
    uint8_t *loader_hook, hook_byte; /* an empty function that the loader calls for debuggers */
    struct sigaction earlier_action;
} audit = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool audit_make_writable(uint8_t *start, int64_t bytes)
{
    uintptr_t before = (uintptr_t)start % audit.page_bytes;
    return mprotect(start - before, before + bytes, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

/* ---- Following the loaded objects ---- */

/* Cryptographic libraries keep tables among their code. */
static bool is_cryptography(const char *file)
{
    static const char *const names[] = {"libcrypto", "libssl",     "libgnutls",
                                        "libnettle", "libhogweed", "libgcrypt"};
    for (int64_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(basename(file), names[i]))
            return true;
    return false;
}

/* glibc blocks every signal while a thread starts or ends, and a trap there kills the process. If
 * all of glibc was compiled for a level, its routines are enough to show that breach. */
void audit_spare_glibc(struct segment *segment, enum isa built_for)
{
    const char *name = basename(segment->file);
    if (!starts_with(name, "libc.so") && !starts_with(name, "ld-linux"))
        return;
    struct sites *sites = &segment->sites;
    int64_t kept = 0;
    for (int64_t i = 0; i < sites->count; i++)
        if ((enum isa)sites->list[i].isa > built_for ||
            libc_is_routine((uintptr_t)segment->code + sites->list[i].function))
            sites->list[kept++] = sites->list[i];
    sites->count = kept;
}

static const uint8_t *part_of_type(const struct dl_phdr_info *object, uint32_t type)
{
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return at_address(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    return NULL;
}

static struct segment *segment_for(const struct dl_phdr_info *object, const ElfW(Phdr) * header)
{
    uint8_t *code = at_address(object->dlpi_addr + header->p_vaddr);
    for (struct segment *known = audit.segments; known; known = known->next)
        if (!known->unloaded && known->code == code)
            return known;

    struct segment *segment = allocate(1, sizeof *segment);
    segment->next = audit.segments;
    segment->file = allocate(PATH_MAX, 1);
    if (*object->dlpi_name || readlink("/proc/self/exe", segment->file, PATH_MAX - 1) < 0)
        snprintf(segment->file, PATH_MAX, "%s", object->dlpi_name);
    segment->base = object->dlpi_addr;
    segment->code = code;
    segment->bytes = (int64_t)header->p_filesz;
    segment->dynamic = (const Elf64_Dyn *)part_of_type(object, PT_DYNAMIC);
    bool readable =
        (header->p_flags & PF_R) && segment->bytes <= UINT32_MAX && !is_cryptography(segment->file);
    segment->sites =
        readable ? audit_find_sites(code, segment->bytes, part_of_type(object, PT_GNU_EH_FRAME))
                 : (struct sites){.unread_bytes = segment->bytes};
    audit_spare_glibc(segment, audit.glibc_built_for);
    audit.segments = segment;
    return segment;
}

static void set_breakpoints(struct segment *segment)
{
    segment->writable =
        segment->sites.count == 0 || audit_make_writable(segment->code, segment->bytes);
    for (int64_t i = 0; segment->writable && i < segment->sites.count; i++) {
        const struct site *site = &segment->sites.list[i];
        uint8_t byte = (enum isa)site->isa > audit.ceiling ? BREAKPOINT : site->first_byte;
        if (segment->code[site->offset] != byte) /* a page that is written stops being shared */
            segment->code[site->offset] = byte;
    }
}

static int watch_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    (void)context;
    if (object->dlpi_addr != 0 && object->dlpi_addr == getauxval(AT_SYSINFO_EHDR))
        return 0; /* the vDSO is the kernel's */
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        if (header->p_type == PT_LOAD && (header->p_flags & PF_X)) {
            struct segment *segment = segment_for(object, header);
            segment->seen_in_pass = audit.pass;
            set_breakpoints(segment);
        }
    }
    return 0;
}

/* In a newer glibc, a starting thread clears its rseq area with memset while it blocks every
 * signal. So the breakpoints on the paths for short lengths are met here first. That adds no
 * breach, since every trial calls memset. There is another path at the end of a page. */
static void run_short_memsets(void)
{
    enum { PAGE_BYTES = 4096, MAX_BYTES = 256 };
    static _Alignas(PAGE_BYTES) char page[PAGE_BYTES];
    void *(*volatile set)(void *, int, size_t) = memset;
    for (size_t bytes = 1; bytes <= MAX_BYTES; bytes++) {
        set(page, 0, bytes);
        set(page + PAGE_BYTES - bytes, 0, bytes);
    }
}

/* ISA_UNKNOWN keeps the ceiling as it is. */
static void watch_loaded_objects(enum isa ceiling)
{
    pthread_mutex_lock(&audit.lock);
    if (ceiling != ISA_UNKNOWN)
        audit.ceiling = ceiling;
    audit.pass++;
    dl_iterate_phdr(watch_object, NULL);
    for (struct segment *segment = audit.segments; segment; segment = segment->next)
        if (segment->seen_in_pass != audit.pass)
            segment->unloaded = true;
    run_short_memsets();
    pthread_mutex_unlock(&audit.lock);
}

/* ---- Traps ---- */

static struct site *site_at(const struct segment *segment, int64_t offset)
{
    const struct sites *sites = &segment->sites;
    int64_t index = first_site_from(sites, offset);
    return index < sites->count && sites->list[index].offset == offset ? &sites->list[index] : NULL;
}

static bool note_and_restore(uint8_t *instruction)
{
    for (struct segment *segment = audit.segments; segment; segment = segment->next) {
        struct site *site =
            segment->unloaded ? NULL : site_at(segment, instruction - segment->code);
        if (site) {
            site->ran = true;
            /* MPI's memory hooks may have made a page of libc read-only again. */
            audit_make_writable(instruction, 1);
            *instruction = site->first_byte;
            return true;
        }
    }
    return false;
}

static void do_nothing(void)
{
}

static uintptr_t *program_counter(ucontext_t *context)
{
#ifdef __x86_64__
    return (uintptr_t *)&context->uc_mcontext.gregs[REG_RIP];
#else
    (void)context;
    abort(); /* there is no decoder, so no breakpoint was set */
#endif
}

/* A trap is synchronous. So for the loader's, the handler may allocate and lock as dlopen does. */
static void on_trap(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    uintptr_t *next = program_counter(context);
    uint8_t *instruction = at_address(*next - 1);
    bool breakpoint = info->si_code > 0; /* and not from kill() */
    if (breakpoint && instruction == audit.loader_hook) {
        if (audit.loader->r_state == RT_CONSISTENT)
            watch_loaded_objects(ISA_UNKNOWN);
        *next = (uintptr_t)do_nothing;
    } else if (breakpoint && note_and_restore(instruction)) {
        *next = (uintptr_t)instruction;
    } else {
        sigaction(number, &audit.earlier_action, NULL);
        raise(number);
    }
    errno = saved_errno;
}

/* The kernel ends a process that traps on a thread which blocks SIGTRAP, and no thread can change
 * another's mask. */
struct text audit_warn_of_blocked_traps(void)
{
    struct text warning = {""};
    glob_t threads = sysfs_find("", "/proc/self/task/*");
    for (size_t i = 0; i < threads.gl_pathc && !*warning.text; i++) {
        struct text blocked = sysfs_value(threads.gl_pathv[i], "status", "SigBlk:");
        if (strtoull(blocked.text, NULL, 16) >> (SIGTRAP - 1) & 1)
            warning = text_printf("a library's thread (%s) blocks SIGTRAP, so a breach on it will "
                                  "kill the rank; if one does, leave out --isa-audit",
                                  sysfs_line(threads.gl_pathv[i], "comm").text);
    }
    globfree(&threads);
    return warning;
}

/* ---- Opening, collecting and closing ---- */

/* It goes through DT_DEBUG, because the symbol _r_debug would be a copy, made when the program was
 * loaded. */
static const struct r_debug *find_loader(void)
{
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG)
            return (const struct r_debug *)at_address(entry->d_un.d_ptr);
    return NULL;
}

bool audit_open(struct text *error)
{
    if (!audit_can_decode())
        return fail(error, "--isa-audit needs a build with Zydis 4, on x86-64; install it "
                           "(libzydis-dev) and build again");
    audit.page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    audit.glibc_built_for = libc_built_isa();
    audit.loader = find_loader();
    if (!audit.loader)
        return fail(error, "--isa-audit cannot follow this program's loader");
    uint8_t *hook = at_address(audit.loader->r_brk);
    if (*hook == BREAKPOINT)
        return fail(error, "--isa-audit cannot run under a debugger");
    if (!audit_make_writable(hook, 1))
        return fail(error, "--isa-audit must write to loaded code, which this system forbids: %s",
                    strerror(errno));

    sigset_t trap;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &trap, NULL);
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_NODEFER}, found;
    sigaction(SIGTRAP, &action, &found);
    if (found.sa_sigaction != on_trap)
        audit.earlier_action = found;

    audit.loader_hook = hook;
    audit.hook_byte = *hook;
    watch_loaded_objects(ISA_COUNT);
    *hook = BREAKPOINT;
    return true;
}

void audit_watch(enum isa ceiling)
{
    watch_loaded_objects(ceiling == NO_CEILING ? ISA_COUNT : ceiling);
    audit_begin_calls(audit.segments, audit.ceiling);
}

void audit_close(void)
{
    *audit.loader_hook = audit.hook_byte;
    watch_loaded_objects(ISA_COUNT);
}

void audit_collect(uintptr_t asked_for, const char *host, struct audit_record *record,
                   MPI_Comm comm)
{
    audit_end_calls(audit.segments); /* first, or the audit's own calls would count */
    memset(record, 0, sizeof *record);
    for (struct segment *segment = audit.segments; segment; segment = segment->next)
        audit_note_segment(segment, audit.ceiling, asked_for, host, record);
    audit_note_callers(audit.segments, audit.ceiling, record);
    audit_merge_ranks(record, comm);
}
