#include "row_blocks.h"

#include <math.h>

/* Remote accesses have two sources. The huge page at a block's edge is half remote on average,
 * which makes a share page / (16 columns height) of the matrix. And a node with one block fewer
 * than the others helps them, with a share of about nodes height / (4 rows) of the updates. This
 * height minimises the sum of the two shares. */
static int64_t best_height(int64_t page_bytes, struct device_shape shape, int nodes)
{
    enum { MIN_ROWS = 256 }; /* lower blocks would cut up the chunks */
    double aspect = (double)shape.rows / (double)max64(shape.columns, 1);
    return max64(llround(sqrt((double)page_bytes * aspect / (4 * nodes))), MIN_ROWS);
}

struct row_blocks row_blocks_deal(const struct placement *placement, struct device_shape shape,
                                  int64_t unit)
{
    int nodes = 1;
    for (int thread = 0; thread < shape.threads; thread++)
        nodes = (int)max64(nodes, placement->places[thread].node + 1);
    int64_t *threads = allocate(nodes, sizeof *threads), *rows = allocate(nodes, sizeof *rows);
    for (int thread = 0; thread < shape.threads; thread++)
        threads[placement->places[thread].node]++;

    int64_t height = nodes > 1 ? best_height(placement->huge_page_bytes, shape, nodes) : MAX_VALUE;
    struct row_blocks blocks = {.height = max64((height + unit / 2) / unit, 1) * unit};
    blocks.count = max64(divide_up(shape.rows, blocks.height), 1);
    blocks.nodes = allocate(blocks.count, sizeof *blocks.nodes);
    /* The last rows are updated longest, so they are dealt first. */
    for (int64_t block = blocks.count - 1; block >= 0; block--) {
        int64_t more = min64(blocks.height, shape.rows - block * blocks.height);
        int least = 0;
        for (int node = 1; node < nodes; node++)
            if ((2 * rows[node] + more) * threads[least] < (2 * rows[least] + more) * threads[node])
                least = node;
        blocks.nodes[block] = least;
        rows[least] += more;
    }
    free(rows);
    free(threads);
    return blocks;
}
