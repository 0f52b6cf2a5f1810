/* Adds up what the audit found, in a record of fixed size. */
#include "audit.h"

#include <stdatomic.h>

/* ---- Findings ---- */

static struct audit_finding *find(struct audit_record *record, const struct audit_finding *like)
{
    for (int i = 0; i < record->finding_count; i++) {
        struct audit_finding *finding = &record->findings[i];
        if (strcmp(finding->library, like->library) == 0 &&
            strcmp(finding->symbol, like->symbol) == 0 && finding->asked_for == like->asked_for)
            return finding;
    }
    return NULL;
}

/* Both are lists as in a finding. "(others)" stands for the names that do not fit. */
static void add_callers(struct audit_finding *finding, const char *more)
{
    static const char others[] = "(others)/";
    for (const char *end; (end = strchr(more, '/')); more = end + 1) {
        struct text known = text_printf("/%s", finding->callers);
        struct text name = text_printf("/%.*s/", (int)(end - more), more);
        if (strstr(known.text, name.text) || strstr(known.text, others))
            continue;
        size_t used = strlen(finding->callers), room = sizeof finding->callers - used;
        bool fits = strlen(name.text) + strlen(others) <= room;
        text_copy(finding->callers + used, room, text_printf("%s", fits ? name.text + 1 : others));
    }
}

/* The last places are kept for one entry a library, so that none is crowded out by another, and
 * the very last two for all else: one for breaches, and one for what was asked for. */
void audit_add_finding(struct audit_record *record, const struct audit_finding *finding)
{
    enum { MAX_SYMBOLS = MAX_FINDINGS - 16 };
    struct audit_finding like = *finding;
    if (!find(record, &like) && record->finding_count >= MAX_SYMBOLS)
        snprintf(like.symbol, sizeof like.symbol, "(others)");
    if (!find(record, &like) && record->finding_count >= MAX_FINDINGS - 2)
        snprintf(like.library, sizeof like.library, "(others)");

    struct audit_finding *place = find(record, &like);
    if (place) {
        place->isa = (enum isa)max64(place->isa, like.isa);
        place->instructions += like.instructions;
        add_callers(place, like.callers);
    } else {
        record->findings[record->finding_count++] = like;
    }
    record->breaches += like.asked_for ? 0 : like.instructions;
}

void audit_add(struct audit_record *sum, const struct audit_record *more)
{
    for (int i = 0; i < more->finding_count; i++)
        audit_add_finding(sum, &more->findings[i]);
    sum->watched = max64(sum->watched, more->watched);
    if (more->unwatched_bytes > sum->unwatched_bytes) {
        sum->unwatched_bytes = more->unwatched_bytes;
        memcpy(sum->unwatched, more->unwatched, sizeof sum->unwatched);
    }
}

const struct audit_finding *audit_largest_breach(const struct audit_record *record)
{
    const struct audit_finding *largest = NULL;
    for (int i = 0; i < record->finding_count; i++) {
        const struct audit_finding *finding = &record->findings[i];
        if (!finding->asked_for && (!largest || finding->instructions > largest->instructions))
            largest = finding;
    }
    return largest;
}

/* ---- One rank ---- */

static void name_function(const struct segment *segment, const struct site *site,
                          struct audit_finding *finding)
{
    uintptr_t origin = (uintptr_t)segment->code - segment->base;
    snprintf(finding->library, sizeof finding->library, "%s", basename(segment->file));
    audit_name_function(segment->file, segment->base, origin + site->function,
                        origin + site->offset, finding->symbol, sizeof finding->symbol);
}

void audit_note_caller(const struct segment *segment, const struct site *site, const char *caller,
                       struct audit_record *record)
{
    struct audit_finding like = {0};
    name_function(segment, site, &like);
    struct audit_finding *finding = find(record, &like);
    if (finding)
        add_callers(finding, text_printf("%s/", caller).text);
}

static void note_unwatched(const struct segment *segment, struct audit_record *record)
{
    /* A smaller part is only a table, or a function whose start MPI's memory hooks have
     * overwritten. */
    enum { NOTABLE_BYTES = 4096 };
    int64_t bytes = segment->writable ? segment->sites.unread_bytes : segment->bytes;
    record->unwatched_bytes += bytes;
    size_t used = strlen(record->unwatched);
    if (bytes >= NOTABLE_BYTES)
        snprintf(record->unwatched + used, sizeof record->unwatched - used, "%s%s",
                 used > 0 ? ", " : "", basename(segment->file));
}

void audit_note_segment(struct segment *segment, enum isa ceiling, uintptr_t asked_for,
                        const char *host, struct audit_record *record)
{
    bool watched = segment->writable && !segment->unloaded;
    for (int64_t i = 0; i < segment->sites.count;) {
        struct site *sites = segment->sites.list, *last_run = NULL;
        uint32_t function = sites[i].function;
        struct audit_finding finding = {.asked_for =
                                            (uintptr_t)segment->code + function == asked_for};
        for (; i < segment->sites.count && sites[i].function == function; i++) {
            record->watched += watched && (enum isa)sites[i].isa > ceiling;
            if (sites[i].ran && atomic_exchange(&sites[i].ran, false)) {
                finding.instructions++;
                finding.isa = (enum isa)max64(finding.isa, sites[i].isa);
                last_run = &sites[i];
            }
        }
        if (last_run) {
            snprintf(finding.host, sizeof finding.host, "%s", host);
            name_function(segment, last_run, &finding);
            audit_add_finding(record, &finding);
        }
    }
    if (!segment->unloaded)
        note_unwatched(segment, record);
}

/* ---- All ranks ---- */

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's */
static void merge_pair(void *lower_ranks, void *higher_ranks, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        struct audit_record *higher = (struct audit_record *)higher_ranks + i;
        struct audit_record both = ((const struct audit_record *)lower_ranks)[i];
        audit_add(&both, higher);
        *higher = both;
    }
}

static int largest_first(const void *first, const void *second)
{
    const struct audit_finding *a = first, *b = second;
    return a->instructions != b->instructions ? (a->instructions < b->instructions ? 1 : -1)
                                              : strcmp(a->symbol, b->symbol);
}

void audit_merge_ranks(struct audit_record *record, MPI_Comm comm)
{
    const struct audit_finding *largest = audit_largest_breach(record);
    struct audit_finding own = largest ? *largest : (struct audit_finding){0};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op merge = MPI_OP_NULL;
    MPI_Type_contiguous(sizeof *record / sizeof(int64_t), MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(merge_pair, false, &merge);
    comm_allreduce(record, 1, type, merge, comm);
    MPI_Op_free(&merge);
    MPI_Type_free(&type);
    qsort(record->findings, (size_t)record->finding_count, sizeof *record->findings, largest_first);
    record->own = own;
}
