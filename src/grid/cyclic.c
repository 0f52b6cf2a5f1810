#include "grid.h"

int owner_of(struct axis axis, int64_t global)
{
    return (int)(global / axis.nb % axis.size);
}

int64_t local_index(struct axis axis, int64_t global)
{
    int64_t cycle = axis.nb * axis.size;
    int64_t into_my_block = global % cycle - axis.me * axis.nb;
    return global / cycle * axis.nb + min64(max64(into_my_block, 0), axis.nb);
}

struct span local_span(struct axis axis, struct span global)
{
    return span(local_index(axis, global.begin), local_index(axis, global.end));
}

int64_t global_index(struct axis axis, int64_t local)
{
    return (local / axis.nb * axis.size + axis.me) * axis.nb + local % axis.nb;
}

struct position position_of(const struct trial_spec *spec, int rank)
{
    bool row_major = spec->variant.mapping == MAP_ROW_MAJOR;
    return (struct position){
        .rows = {spec->nb, spec->p, row_major ? rank / spec->q : rank % spec->p},
        .columns = {spec->nb, spec->q, row_major ? rank % spec->q : rank / spec->p},
    };
}
