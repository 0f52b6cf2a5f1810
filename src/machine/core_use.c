/* How the ranks of a host, taken together, cover its cores. */
#include "machine/core_use.h"
#include "topology.h"

struct core_use core_use_of(const struct topology *topology, const struct footprint *footprints,
                            int ranks)
{
    struct core_use use = {0};
    struct cpu_mask busy = {0}, contested = {0}, idle = {0};
    for (const struct footprint *rank = footprints; rank < footprints + ranks; rank++) {
        use.threads += rank->threads;
        use.crowded |= rank->crowded;
        contested = mask_or(contested, mask_and(use.allowed, rank->allowed));
        use.allowed = mask_or(use.allowed, rank->allowed);
        busy = mask_or(busy, rank->busy);
    }
    use.cpus = mask_count(use.allowed);

    struct mask_list cores = topology_split(topology, LEVEL_CORE, topology_cpus(topology));
    for (int i = 0; i < cores.count; i++) {
        int workers = mask_count(mask_and(cores.masks[i], busy));
        use.idle_cores += workers == 0;
        use.doubled_cores += workers > 1;
        if (workers == 0)
            idle = mask_or(idle, cores.masks[i]);
    }
    free(cores.masks);
    mask_format(contested, use.contested, sizeof use.contested);
    mask_format(idle, use.idle, sizeof use.idle);
    return use;
}
