/* The digest of x, and the class of the solves that must have the same one. */
#include "system.h"

#include "base/hash.h"
#include "comm.h"

/* One to one in either argument, so a change to a single word always shows. The constants are those
 * of SplitMix64. */
static uint64_t hash(uint64_t before, uint64_t word)
{
    uint64_t z = before * UINT64_C(0x9e3779b97f4a7c15) + word + 1;
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* 0 stands for none. */
static uint64_t combine_over_ranks(uint64_t mine, MPI_Comm comm)
{
    comm_allreduce(&mine, 1, MPI_UINT64_T, MPI_BXOR, comm);
    return mine ? mine : 1;
}

/* It depends on x alone, and not on the grid. Each process row has a copy; the first is taken. */
static uint64_t digest_of(const struct system *system, const double *x)
{
    struct position at = system->grid->at;
    int64_t columns = at.rows.me == 0 ? local_index(at.columns, system->shape.matrix.n) : 0;
    uint64_t digest = 0;
    for (int64_t j = 0; j < columns; j++) {
        uint64_t bits;
        memcpy(&bits, &x[j], sizeof bits);
        digest ^= hash((uint64_t)global_index(at.columns, j), bits);
    }
    return combine_over_ranks(digest, system->grid->all);
}

static uint64_t hash_words(uint64_t before, const int64_t *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        before = hash(before, (uint64_t)words[i]);
    return before;
}

/* The native kernels round each entry alike however the work is cut, so this is all that matters
 * to them. The build matters too, since a compiler may fuse a multiplication with an addition. */
static uint64_t class_of_rank(const struct system *system, const struct trial_spec *spec)
{
    const struct variant *variant = &spec->variant;
    struct position at = system->grid->at;
    const int64_t words[] = {spec->n,        spec->nb,       spec->p,
                             spec->q,        at.rows.me,     at.columns.me,
                             variant->rfact, variant->pfact, variant->nbmin,
                             variant->ndiv,  spec->backend,  system->shape.kernel->isa};
    uint64_t class = hash_words(hash_build(), words, COUNT_OF(words));
    if (!system->mxp)
        return class;
    /* VDPBF16PS is no IEEE operation, and is not known to round alike on all processors. */
    if (spec->precision == PRECISION_BF16 && spec->backend == BACKEND_NATIVE)
        class = hash(class, system->cpu_signature);
    /* The threshold decides when a refinement stops. */
    return hash_bytes(hash(class, spec->precision), &spec->threshold, sizeof spec->threshold);
}

/* A library promises the same bits only for the same calls. These decide the shapes and the
 * alignment of the operands, none of which depends on timing. */
static uint64_t hash_calls(uint64_t before, const struct lu_shape *shape)
{
    const int64_t words[] = {shape->variant.depth, shape->threads, shape->min_threads,
                             shape->guarded, shape->panel_method};
    struct gpu_method gpu = shape->gpu;
    gpu.settings[GPU_CHUNK] = 0; /* How messages travel changes no call. */
    return hash_words(hash_words(before, words, COUNT_OF(words)), gpu.settings,
                      shape->backend->offload ? GPU_SETTING_COUNT : 0);
}

/* On cores of unequal speed, the threads that share a panel depend on those speeds. */
static uint64_t hash_panel_threads(uint64_t before, const struct system *system)
{
    for (int threads = 1; !system->shape.backend->offload && threads <= system->shape.threads;
         threads++)
        before = hash(before,
                      (uint64_t)placement_fastest_threads(team_placement(system->team), threads));
    return before;
}

void system_digest(const struct system *system, const double *x, struct trial_record *record)
{
    const struct backend *backend = system->shape.backend;
    uint64_t mine = class_of_rank(system, &record->spec);
    record->x_digest = digest_of(system, x);
    if (backend->libraries) {
        struct text libraries = backend->libraries();
        if (!comm_all(*libraries.text, system->grid->all)) {
            strcpy(record->x_not_compared, "the BLAS does not promise the same bits each time, as "
                                           "oneMKL does with MKL_CBWR=AUTO");
            return;
        }
        mine = hash_panel_threads(hash_calls(mine, &system->shape), system);
        mine = hash_bytes(mine, libraries.text, strlen(libraries.text));
    }
    record->x_class = combine_over_ranks(mine, system->grid->all);
}
