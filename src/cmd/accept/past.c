#include "cmd/accept/past.h"

#include "base/peers.h"

#include <limits.h>
#include <math.h>

/* ---- Hardware ---- */

/* A job may be given less than its host has, and older results tell only that. */
static struct hardware whole_of(int cores, int gpus, int64_t memory_bytes, struct host_parts parts)
{
    return (struct hardware){.cores = (int)max64(cores, parts.cores),
                             .gpus = gpus,
                             .memory_bytes = max64(memory_bytes, parts.memory_bytes)};
}

static struct hardware whole_now(const struct host_verdict *host)
{
    const struct hardware *given = &host->hardware;
    return whole_of(given->cores, given->gpus, given->memory_bytes, host->parts);
}

static struct hardware whole_then(const struct past_host *past)
{
    return whole_of(past->cores, past->gpu_count, past->memory_bytes, past->health.parts);
}

static bool has_same_models(const struct past_host *past, const struct host_verdict *host)
{
    bool has_gpu_model = past->gpu_count == 0 || host->hardware.gpus == 0;
    for (int i = 0; i < past->gpu_count; i++)
        has_gpu_model |= strcmp(past->gpus[i].name, host->hardware.gpu_model) == 0;
    return has_gpu_model && strcmp(past->cpu_model, host->hardware.cpu_model) == 0;
}

static bool is_of_its_kind(const struct past_host *past, const struct host_verdict *host)
{
    if (!past->passed || past->cores != host->hardware.cores ||
        past->gpu_count != host->hardware.gpus || !has_same_models(past, host))
        return false;
    struct hardware then = whole_then(past), now = whole_now(host);
    bool is_same = !has_less_memory(&now, &then) && !has_less_memory(&then, &now);
    return is_same ||
           (past->health.parts.memory_bytes == 0 && !has_less_memory(&host->hardware, &then) &&
            !has_less_memory(&then, &host->hardware));
}

/* A GPU that has failed may stay on the bus, so those in use count too, if any are. */
static struct text losses_text(const struct past_host *past, const struct host_verdict *host)
{
    struct hardware then = whole_then(past), now = whole_now(host);
    if (now.gpus == 0 || now.gpus >= then.gpus) {
        then.gpus = host->parts.cores > 0 ? past->health.parts.gpus : 0;
        now.gpus = host->parts.gpus;
    }
    return lacking_text(&now, &then);
}

/* What a host with no past of its own lacks, if it has less than every host of its model had. */
static struct text losses_against_model(const struct baseline *baseline,
                                        const struct host_verdict *host)
{
    struct text lost = {""};
    for (const struct past_host *past = baseline->hosts;
         past < baseline->hosts + baseline->host_count; past++)
        if (past->passed && has_same_models(past, host) && !*(lost = losses_text(past, host)).text)
            break;
    return lost;
}

/* ---- The past of a kind ---- */

static bool solved_alike(const struct past_solve *a, const struct past_solve *b)
{
    return a->n == b->n && a->nb == b->nb && a->p == b->p && a->q == b->q &&
           a->backend == b->backend && a->ceiling == b->ceiling;
}

static bool ran_alike(const struct past_host *a, const struct past_host *b)
{
    return a->ranks == b->ranks && a->threads == b->threads && solved_alike(&a->solve, &b->solve);
}

/* All hosts of a kind must repeat the same solve, so their entries vote on it. Zero it to start. */
struct model_vote {
    const struct past_host *model;
    int lead;
};

/* This is the Boyer-Moore majority vote, in which the later launch wins a tie. But an entry with
 * the host's present ranks and threads comes before any other. */
static void vote_for(struct model_vote *vote, const struct past_host *past,
                     const struct host_verdict *host)
{
    const struct past_host *best = vote->model;
    int order = !best ? 1
                      : (past->ranks == host->ranks && past->threads == host->threads) -
                            (best->ranks == host->ranks && best->threads == host->threads);
    if (order > 0 || (order == 0 && vote->lead == 0))
        *vote = (struct model_vote){past, 1};
    else if (order == 0 && ran_alike(past, best))
        vote->lead++;
    else if (order == 0 && --vote->lead == 0 && past->launch > best->launch)
        vote->model = past;
}

static double median_at(const void *const *items, int count, size_t offset)
{
    double *values = allocate(count, sizeof *values);
    for (int i = 0; i < count; i++)
        memcpy(&values[i], (const char *)items[i] + offset, sizeof *values);
    double median = peers_median(values, count, MEDIAN_UPPER).value;
    free(values);
    return median;
}

/* Each of `items` has a past_solve at `offset`. */
static struct past_solve median_solve(struct past_solve like, const void *const *items, int count,
                                      size_t offset)
{
    like.gflops = median_at(items, count, offset + offsetof(struct past_solve, gflops));
    like.update_gflops =
        median_at(items, count, offset + offsetof(struct past_solve, update_gflops));
    like.solves = 0;
    for (int i = 0; i < count; i++)
        like.solves += ((const struct past_solve *)((const char *)items[i] + offset))->solves;
    return like;
}

static struct past blank_past(void)
{
    return (struct past){.solve = {.gflops = NAN, .update_gflops = NAN},
                         .figures = {{NAN, NAN, NAN}}};
}

/* One host may have more or fewer links than the rest of its kind. So this chooses the host whose
 * health agrees with the most others in a sample. */
static const struct past_host *most_typical(const void *const *members, int count)
{
    enum { MAX_SAMPLE = 9 };
    const struct past_host *best = NULL;
    int sample = (int)min64(count, MAX_SAMPLE), fewest = INT_MAX;
    for (int64_t i = 0; i < sample; i++) {
        const struct past_host *one = members[i * count / sample];
        int unlike = 0;
        for (int64_t j = 0; j < sample; j++) {
            const struct past_host *other = members[j * count / sample];
            unlike += 2 * (*health_losses(&other->health, &one->health, false).text != '\0') +
                      (*health_losses(&one->health, &other->health, false).text != '\0');
        }
        best = unlike < fewest ? one : best;
        fewest = (int)min64(unlike, fewest);
    }
    return best;
}

static struct past past_of_kind(const struct baseline *baseline, const struct host_verdict *host,
                                const struct past_host *like)
{
    const struct past_host *first = baseline->hosts, *end = first + baseline->host_count;
    struct past kind = blank_past();
    struct model_vote vote = {like, 0};
    for (const struct past_host *past = first; !like && past < end; past++)
        if (is_of_its_kind(past, host))
            vote_for(&vote, past, host);
    kind.like = vote.model;
    if (!kind.like)
        return kind;
    const void **members = allocate(baseline->host_count, sizeof(void *));
    int count = 0;
    for (const struct past_host *past = first; past < end; past++)
        if (is_of_its_kind(past, host) && ran_alike(past, kind.like))
            members[count++] = past;
    kind.like = count > 0 ? most_typical(members, count) : kind.like;
    kind.solve = median_solve(kind.like->solve, members, count, offsetof(struct past_host, solve));
    for (int i = 0; i < DOCTOR_FIGURES; i++)
        kind.figures.of[i] = median_at(
            members, count, offsetof(struct past_host, figures) + (size_t)i * sizeof(double));
    free(members);
    return kind;
}

/* ---- The past of each host ---- */

static int by_name(const void *name, const void *host)
{
    return strcmp(name, ((const struct past_host *)host)->name);
}

const struct past_host *own_entry(const struct baseline *baseline, const char *name)
{
    return bsearch(name, baseline->hosts, (size_t)baseline->host_count, sizeof *baseline->hosts,
                   by_name);
}

struct kind_past {
    int hosts;
    struct model_vote vote; /* of its present hosts' own entries */
    bool is_found;
    struct past past;
};

static struct past own_past(const struct past_host *own)
{
    return (struct past){own, own, own->solve, own->figures, ""};
}

static struct past past_of_host(const struct baseline *baseline, const struct host_verdict *host,
                                const struct past_host *own, struct kind_past *kind)
{
    bool is_same_host = own && has_same_models(own, host);
    struct text lost = is_same_host ? losses_text(own, host) : (struct text){""};
    if (*lost.text) {
        struct past past = own_past(own);
        text_copy(past.lost, sizeof past.lost, text_printf("it has lost hardware: %s", lost.text));
        return past;
    }
    if (!kind->is_found)
        kind->past = past_of_kind(baseline, host, kind->vote.model);
    kind->is_found = true;
    const struct past_host *like = kind->past.like;
    if (is_same_host && own->passed &&
        (!like || (is_of_its_kind(own, host) && ran_alike(own, like))))
        return own_past(own);

    struct past past = kind->past;
    past.own = own;
    /* Several new hosts that are alike were probably bought so. A few that were rejected then may
     * each have lost the same part. */
    enum { FEW = 8 };
    if (!like && kind->hosts <= (is_same_host ? FEW : 1))
        lost = losses_against_model(baseline, host);
    if (*lost.text)
        text_copy(past.lost, sizeof past.lost,
                  text_printf("it has less than the baseline's hosts of its model: %s", lost.text));
    return past;
}

struct past *find_pasts(const struct baseline *baseline, const struct verdict *verdict)
{
    struct past *pasts = allocate(verdict->host_count, sizeof *pasts);
    struct kind_past *kinds = allocate(verdict->host_count, sizeof *kinds);
    for (int i = 0; i < verdict->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[i];
        struct kind_past *kind = &kinds[host->kind];
        const struct past_host *own = pasts[i].own = own_entry(baseline, host->name);
        kind->hosts++;
        if (own && is_of_its_kind(own, host))
            vote_for(&kind->vote, own, host);
    }
    for (int i = 0; i < verdict->host_count; i++)
        pasts[i] = past_of_host(baseline, &verdict->hosts[i], pasts[i].own,
                                &kinds[verdict->hosts[i].kind]);
    free(kinds);
    return pasts;
}

/* ---- The past of a GPU ---- */

static bool is_like_gpu(const struct past_gpu *past, const struct gpu_verdict *gpu)
{
    return past->solve.n > 0 && past->ranks == gpu->ranks &&
           strcmp(past->name, gpu->identity.name) == 0;
}

/* A sample of the baseline is enough for a median, and keeps the cost linear in the GPUs. */
struct past_solve past_of_gpu(const struct baseline *baseline, const struct past *past,
                              const struct gpu_verdict *gpu)
{
    enum { MAX_SAMPLE = 64 };
    const struct past_host *like = past->like;
    const struct past_gpu *model = NULL;
    for (int i = 0; like && i < like->gpu_count; i++) {
        if (!is_like_gpu(&like->gpus[i], gpu))
            continue;
        model = &like->gpus[i];
        if (like == past->own && strcmp(model->pci, gpu->identity.pci) == 0)
            return model->solve;
    }
    if (!model)
        return blank_past().solve;
    const void *sample[MAX_SAMPLE] = {NULL};
    int count = 0;
    for (int i = 0; i < baseline->host_count && count < MAX_SAMPLE; i++) {
        const struct past_host *host =
            &baseline->hosts[(like - baseline->hosts + i) % baseline->host_count];
        for (int j = 0; host->passed && j < host->gpu_count && count < MAX_SAMPLE; j++)
            if (is_like_gpu(&host->gpus[j], gpu) &&
                solved_alike(&host->gpus[j].solve, &model->solve))
                sample[count++] = &host->gpus[j];
    }
    return median_solve(model->solve, sample, count, offsetof(struct past_gpu, solve));
}

/* ---- Differences ---- */

/* The limits are doctor's own, which are wide because its measurements are short. */
struct text figure_shortfall(const struct past *past, struct doctor_figures now,
                             enum doctor_figure figure, double tolerance)
{
    static const struct {
        const char *name, *unit;
        double max_loss;
    } rows[DOCTOR_FIGURES] = {[DOCTOR_DGEMM] = {"DGEMM", "GFLOP/s", 0.10},
                              [DOCTOR_MEMORY] = {"memory bandwidth", "GB/s", 0.15},
                              [DOCTOR_NETWORK] = {"network bandwidth", "GB/s", 0.25}};
    double loss = 1 - now.of[figure] / past->figures.of[figure];
    if (!(loss > fmax(rows[figure].max_loss, tolerance)))
        return (struct text){""};
    return text_printf("its %s of %.2f %s is %.0f%% below %s baseline of %.2f", rows[figure].name,
                       now.of[figure], rows[figure].unit, 100 * loss,
                       past->like == past->own ? "its" : "its kind's", past->figures.of[figure]);
}

struct text changes_text(const struct past *past, const struct host_settings *now)
{
    const struct past_host *then = past->own ? past->own : past->like;
    struct text changes = {""};
    for (int i = 0; then && i < SETTING_COUNT; i++) {
        const char *before = then->settings.values[i], *after = now->values[i];
        if (*before && *after && strcmp(before, after) != 0)
            text_append(&changes, "%s%s was %s%s and is %s", *changes.text ? ", " : "",
                        setting_words[i].name, before, past->own ? "" : " on its kind", after);
    }
    return changes;
}
