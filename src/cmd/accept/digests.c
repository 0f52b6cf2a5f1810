/* Compares the digests of x: between the repeats of a solve, and between like hosts and GPUs. */
#include "stages.h"

#include "base/hash.h"
#include "base/peers.h"
#include "record/json.h"

static struct own_x *own_x_of(struct verdict *verdict, const struct solve *solve)
{
    return solve->gpu >= 0 ? &verdict->gpus[solve->gpu].x
                           : &verdict->hosts[solve->hosts[0]].suspicion.x;
}

/* ---- Between repeats ---- */

static void blame_for_change(struct verdict *verdict, struct solve *solve, struct small_group group)
{
    solve->x.disputed = true;
    blame(verdict, solve, group, "x differed from that of the same solve at another time");
}

static void add_own_x(struct verdict *verdict, struct solve *solve)
{
    struct own_x *x = own_x_of(verdict, solve);
    if (x->x_class == solve->x.x_class && x->digest == solve->x.digest) {
        x->solves++;
        return;
    }
    if (x->x_class == solve->x.x_class) {
        blame_for_change(verdict, solve, group_of(solve));
        solve->wrong = !x->differs;
        if (x->agreed == x->digest) {
            solve->x.agreed = x->digest;
            return;
        }
        verdict->wrong_solves += x->differs && !x->agreed; /* A tie has not been counted. */
    }
    *x = (struct own_x){solve->x.x_class, solve->x.digest, .solves = 1};
}

/* Hosts that give different x by themselves also do so in a group. So the class of a group includes
 * the x of each of its hosts. */
static uint64_t class_of_group(const struct verdict *verdict, const struct solve *solve)
{
    uint64_t x_class = solve->x.x_class;
    for (int i = 0; i < solve->host_count; i++)
        x_class = hash_bytes(x_class, &verdict->hosts[solve->hosts[i]].suspicion.x.digest,
                             sizeof(uint64_t));
    return x_class;
}

/* Moves the class to the front. A new one takes the place of the one that was used least lately. */
static struct known_x *find_known_x(struct evidence *evidence, uint64_t x_class)
{
    int i = 0;
    while (i < MAX_KNOWN_X - 1 && evidence->known[i].x_class != x_class)
        i++;
    struct known_x found = evidence->known[i];
    memmove(evidence->known + 1, evidence->known, (size_t)i * sizeof found);
    evidence->known[0] = found.x_class == x_class ? found : (struct known_x){.x_class = x_class};
    return evidence->known;
}

/* Returns whether there was an x to compare with. */
static bool add_group_x(struct verdict *verdict, struct solve *solve)
{
    struct known_x *known = find_known_x(&verdict->evidence, class_of_group(verdict, solve));
    uint64_t digest = solve->x.digest, earlier = known->digests[0];
    struct small_group group = group_of(solve);
    if (!known->confirmed && (digest == earlier || digest == known->digests[1])) {
        solve->x.disputed = known->digests[1] != 0;
        *known = (struct known_x){known->x_class, {digest}, .confirmed = true};
    }
    if (known->confirmed) {
        solve->x.agreed = known->digests[0];
        solve->wrong = digest != solve->x.agreed;
    } else {
        /* Either of the two solves may be the wrong one. */
        struct small_group other = known->group;
        *known = (struct known_x){known->x_class, {digest, earlier}, .group = group};
        for (int i = 0; i < min64(other.count, MAX_GROUP_LISTED); i++)
            group_add(&group, other.hosts[i]);
        solve->wrong = earlier != 0;
    }
    if (solve->wrong)
        blame_for_change(verdict, solve, group);
    return earlier != 0;
}

/* With no guard, a solve is known to be right only if another has given its x. */
enum group_result result_of_group(struct verdict *verdict, const struct solve *solve)
{
    if (!solve->x.x_class || solve->x.agreed)
        return solve->wrong ? GROUP_WRONG : GROUP_RIGHT;
    const struct known_x *known = find_known_x(&verdict->evidence, class_of_group(verdict, solve));
    if (known->confirmed)
        return solve->x.digest == known->digests[0] ? GROUP_RIGHT : GROUP_WRONG;
    return solve->spec.guard && !known->digests[1] ? GROUP_RIGHT : GROUP_UNDECIDED;
}

/* ---- With the baseline ---- */

static uint64_t stored_digest(const struct baseline_use *baseline, uint64_t x_class)
{
    for (int i = 0; i < baseline->x_count; i++)
        if (baseline->xs[i].x_class == x_class)
            return baseline->xs[i].digest;
    return 0;
}

/* The class of a native solve includes the build, so no update of the software explains an x that
 * differs from the baseline's. A BLAS may be rebuilt under the same version, so there a difference
 * only makes the hosts suspects. */
void compare_x_with_earlier(struct verdict *verdict, enum stage stage, struct solve *solve,
                            const struct trial_record *record)
{
    struct evidence *evidence = &verdict->evidence;
    if (*record->x_not_compared)
        memcpy(evidence->x_not_compared, record->x_not_compared, NAME_SIZE);
    if (!record->x_class)
        return;
    solve->x = (struct solve_x){.x_class = record->x_class, .digest = record->x_digest};
    struct own_x *x = own_x_of(verdict, solve);
    uint64_t stored = stored_digest(&verdict->baseline, record->x_class);
    bool is_native = record->spec.backend == BACKEND_NATIVE, compared = true;
    if (stored && is_native && stored != record->x_digest) {
        solve->wrong = solve->x.disputed = true;
        solve->x.agreed = stored;
        blame(verdict, solve, group_of(solve), "x differed from that in the baseline");
    } else if (is_alone(stage) || (solve->host_count == 1 && x->x_class == record->x_class)) {
        add_own_x(verdict, solve);
    } else {
        compared = add_group_x(verdict, solve) || stored == record->x_digest;
    }
    if (stored && is_alone(stage))
        x->stored = stored == record->x_digest ? STORED_X_SAME : STORED_X_DIFFERS;
    if (stage == STAGE_SYSTEM || stage == STAGE_SYSTEM_BURN_IN)
        evidence->system_x_compared = compared;
}

/* ---- Between like hosts or GPUs ---- */

static int by_class(const void *first, const void *second)
{
    const struct own_x *a = first, *b = second;
    return (a->x_class > b->x_class) - (a->x_class < b->x_class);
}

static int by_digest(const void *first, const void *second)
{
    const struct own_x *a = first, *b = second;
    return (a->digest > b->digest) - (a->digest < b->digest);
}

static struct own_x *own_x_at(struct verdict *verdict, bool of_gpus, int i)
{
    return of_gpus ? &verdict->gpus[i].x : &verdict->hosts[i].suspicion.x;
}

struct vote {
    int voters, most;
    int64_t solves;  /* of one of the most */
    uint64_t winner; /* 0 in a tie */
};

static void take_votes(struct verdict *verdict, bool of_gpus)
{
    int count = of_gpus ? verdict->gpu_count : verdict->host_count;
    size_t stride = of_gpus ? sizeof *verdict->gpus : sizeof *verdict->hosts;
    const struct own_x *first = own_x_at(verdict, of_gpus, 0);
    int *classes = peers_split(NULL, first, stride, count, by_class);
    int *groups = peers_split(classes, first, stride, count, by_digest);
    int *sizes = allocate(count, sizeof *sizes);
    struct vote *votes = allocate(count, sizeof *votes);
    for (int i = 0; i < count; i++)
        sizes[groups[i]]++;
    for (int i = 0; i < count; i++) {
        const struct own_x *x = own_x_at(verdict, of_gpus, i);
        const struct host_verdict *host = &verdict->hosts[of_gpus ? verdict->gpus[i].host : i];
        struct vote *vote = &votes[classes[i]];
        /* A host that has been wrong casts no doubt on others by an x that it gave once. */
        if (sizes[i] == 0 || (sizes[i] == 1 && x->solves == 1 && host->suspicion.own.wrong > 0))
            continue;
        vote->voters += sizes[i];
        if (sizes[i] >= vote->most)
            *vote = (struct vote){vote->voters, sizes[i], x->solves,
                                  sizes[i] > vote->most ? x->digest : 0};
    }
    for (int i = 0; i < count; i++) {
        struct own_x *x = own_x_at(verdict, of_gpus, i);
        const struct vote *vote = &votes[classes[i]];
        if (!x->x_class)
            continue;
        x->alike = sizes[groups[i]];
        x->other = (int)max64(vote->voters - x->alike, 0);
        x->differs = x->digest != vote->winner;
        x->most = vote->most;
        x->agreed = vote->most > 1 || vote->solves > 1 ? vote->winner : 0;
    }
    free(votes);
    free(sizes);
    free(groups);
    free(classes);
}

/* A host that keeps to an x of its own has a permanent fault, or other software. The native back
 * end rules that out, because its class covers the build and it calls no library. */
static void take_differing_x(struct verdict *verdict, struct solve *solve, const struct own_x *x)
{
    solve->x.disputed = true;
    verdict->evidence.retests.after_own_solve |= x->solves < TRIES;
    if (!x->agreed || x->alike > 1)
        return;
    solve->wrong = true;
    verdict->wrong_solves++;
    if (solve->spec.backend != BACKEND_NATIVE || x->solves < TRIES || x->most < 2)
        return;
    struct text what = text_printf("x differed from that of %d like hosts", x->most);
    for (int i = 0; i < (x->solves == TRIES ? TRIES : 1); i++)
        blame(verdict, solve, group_of(solve), what.text);
}

void compare_x_with_peers(struct verdict *verdict, const struct batch *batch)
{
    bool settled = true;
    for (int i = 0; i < batch->count; i++) {
        const struct own_x *x = own_x_of(verdict, &batch->solves[i]);
        settled &= !x->x_class || x->agreed == x->digest;
    }
    if (settled || batch->solves->host_count > 1 || batch->stage == STAGE_GROUP)
        return;
    bool *differed = allocate(batch->count, sizeof *differed);
    for (int i = 0; i < batch->count; i++)
        differed[i] = own_x_of(verdict, &batch->solves[i])->differs;
    take_votes(verdict, batch->stage == STAGE_GPU);
    for (int i = 0; i < batch->count; i++) {
        struct solve *solve = &batch->solves[i];
        const struct own_x *x = own_x_of(verdict, solve);
        if (!solve->x.x_class || solve->x.x_class != x->x_class || solve->wrong)
            continue;
        solve->x.disputed |= differed[i];
        solve->x.agreed = x->agreed;
        if (x->differs)
            take_differing_x(verdict, solve, x);
    }
    free(differed);
}

/* ---- In records and words ---- */

char *x_mismatch_json_line(const struct solve_x *x)
{
    json_t *record = new_record("mismatch");
    set_field(record, "x_class", digest_json(x->x_class));
    set_field(record, "x_digest", digest_json(x->agreed));
    set_field(record, "trials", json_array());
    set_field(record, "detail",
              json_string(x->agreed ? "a solve gave another x than most like solves"
                                    : "like solves gave different x, and none is the commonest"));
    return record_line(record);
}

static bool is_odd(const struct own_x *x)
{
    return x->differs || x->stored == STORED_X_DIFFERS;
}

const struct own_x *differing_x(const struct verdict *verdict, const struct host_verdict *host)
{
    for (int i = 0; i < host->hardware.gpus; i++)
        if (is_odd(&verdict->gpus[host->first_gpu + i].x))
            return &verdict->gpus[host->first_gpu + i].x;
    return is_odd(&host->suspicion.x) ? &host->suspicion.x : NULL;
}

const struct own_x *x_of_rejected(const struct verdict *verdict, const struct host_verdict *host)
{
    return host->status == HOST_SLOW || host->status == HOST_DEGRADED ? differing_x(verdict, host)
                                                                      : NULL;
}

struct text differing_x_text(const struct verdict *verdict, const struct host_verdict *host,
                             const struct own_x *x)
{
    struct text text = {""};
    for (int i = 0; i < host->hardware.gpus; i++)
        if (x == &verdict->gpus[host->first_gpu + i].x)
            text = text_printf("GPU %s: ", verdict->gpus[host->first_gpu + i].identity.pci);
    if (!x->differs)
        return text_printf("%sits x differs from that in the baseline: compare their libraries",
                           text.text);
    const char *unit = *text.text ? "GPU" : "host";
    text_append(&text, "its x differs from that of %d like %s%s", x->other, unit, plural(x->other));
    if (x->alike > 1)
        text_append(&text, ", but %d %ss give it: compare their software", x->alike, unit);
    else if (x->solves >= TRIES)
        text_append(&text, ", but is the same in every solve: compare their software");
    else
        text_append(&text, "; its retests are missing");
    return text;
}

static bool was_compared(const struct own_x *x)
{
    return x->solves > 1 || x->alike + x->other > 1 || x->differs || x->stored;
}

static bool is_lone(const struct own_x *x)
{
    return x->x_class && !was_compared(x);
}

bool has_lone_x(const struct verdict *verdict)
{
    for (const struct host_verdict *host = verdict->hosts;
         host < verdict->hosts + verdict->host_count; host++) {
        bool lone = is_lone(&host->suspicion.x);
        for (int i = 0; i < host->hardware.gpus; i++)
            lone |= is_lone(&verdict->gpus[host->first_gpu + i].x);
        if (lone && !is_rejected(host) && !host->withdrawn)
            return true;
    }
    return false;
}

struct text x_comparison_text(const struct verdict *verdict)
{
    const struct evidence *evidence = &verdict->evidence;
    int hosts = 0, gpus = 0, with_class = 0, with_stored = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        hosts += was_compared(&verdict->hosts[i].suspicion.x);
        with_class += verdict->hosts[i].suspicion.x.x_class != 0;
        with_stored += verdict->hosts[i].suspicion.x.stored != NO_STORED_X;
    }
    for (int i = 0; i < verdict->gpu_count; i++)
        gpus += was_compared(&verdict->gpus[i].x);
    if (with_class == 0 && gpus == 0 && with_stored == 0)
        return text_printf("not compared, because %s", *evidence->x_not_compared
                                                           ? evidence->x_not_compared
                                                           : "no host solved correctly");

    struct text text = text_printf("compared bit for bit on %d of %d host%s", hosts,
                                   verdict->host_count, plural(verdict->host_count));
    if (verdict->gpu_count > 0)
        text_append(&text, " and %d of %d GPU%s", gpus, verdict->gpu_count,
                    plural(verdict->gpu_count));
    if (evidence->system_x_compared)
        text_append(&text, ", and on the system");
    else if (verdict->system.hosts > 0)
        text_append(&text, ", but not on the system, which gave no second x");
    if (with_stored > 0)
        text_append(&text, "; %d host%s also with the baseline", with_stored, plural(with_stored));
    else if (*verdict->baseline.file.text)
        text_append(&text, "; no host with the baseline, which has no x of this build and solve");
    if (hosts < with_class)
        text_append(&text, "; %d host%s had no like host and no second x", with_class - hosts,
                    plural(with_class - hosts));
    if (*evidence->x_not_compared)
        text_append(&text, "; not in every solve, because %s", evidence->x_not_compared);
    return text;
}
