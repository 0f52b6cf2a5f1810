/* Builds the table of hosts from what each rank knows of itself. It calls no MPI. */
#include "base/peers.h"
#include "internal.h"

/* The first rank of each rank's host. MPI is believed where it puts ranks together, whatever their
 * names; its groups are then joined where their first ranks have one name and one kernel. */
static int *first_ranks(const struct rank_origin *origins, int ranks)
{
    int *by_name = peers_split(NULL, origins->name, sizeof *origins, ranks, compare_strings);
    int *first = peers_split(by_name, origins->boot_id, sizeof *origins, ranks, compare_strings);
    for (int rank = 0; rank < ranks; rank++) {
        int earlier = origins[rank].first_sharer < rank ? origins[rank].first_sharer : first[rank];
        first[rank] = earlier < rank ? first[earlier] : rank;
    }
    free(by_name);
    return first;
}

/* Results tell hosts apart by name, so those with the same one get their first ranks after it. */
static void name_hosts(struct hosts *hosts, const struct rank_origin *firsts, const int *ranks)
{
    int *same = peers_split(NULL, firsts->name, sizeof *firsts, hosts->count, compare_strings);
    int *uses = allocate(hosts->count, sizeof *uses);
    for (int host = 0; host < hosts->count; host++)
        uses[same[host]]++;
    hosts->names = allocate(hosts->count, sizeof *hosts->names);
    for (int host = 0; host < hosts->count; host++) {
        struct text name = text_printf("%s", firsts[host].name);
        if (uses[same[host]] > 1)
            text_append(&name, "@%d", ranks[host]);
        text_copy(hosts->names[host], sizeof *hosts->names, name);
    }
    free(uses);
    free(same);
}

/* Containers may each have their own CPUs and memory, so they are not joined. */
static struct text warn_of_containers(const struct hosts *hosts, const struct rank_origin *firsts)
{
    struct text warning = {""};
    int *same = peers_split(NULL, firsts->boot_id, sizeof *firsts, hosts->count, compare_strings);
    for (int host = 0; host < hosts->count && !*warning.text; host++)
        if (same[host] != host && *firsts[host].boot_id)
            warning = text_printf(
                "hosts %s and %s run on one kernel, as the containers of one machine do, and each "
                "counts all the CPUs, memory and watts that it sees as its own; give each its own "
                "CPUs and a memory limit, or give them one host name",
                hosts->names[same[host]], hosts->names[host]);
    free(same);
    return warning;
}

void hosts_tabulate(struct hosts *hosts, const struct rank_origin *origins)
{
    int *first = first_ranks(origins, hosts->ranks);
    int *first_of_host = allocate(hosts->ranks, sizeof *first_of_host);
    struct rank_origin *firsts = allocate(hosts->ranks, sizeof *firsts);
    hosts->of_rank = allocate(hosts->ranks, sizeof *hosts->of_rank);
    hosts->count = 0;
    for (int rank = 0; rank < hosts->ranks; rank++) {
        if (first[rank] == rank) {
            first_of_host[hosts->count] = rank;
            firsts[hosts->count] = origins[rank];
        }
        hosts->of_rank[rank] = first[rank] == rank ? hosts->count++ : hosts->of_rank[first[rank]];
    }
    name_hosts(hosts, firsts, first_of_host);
    hosts->warning = warn_of_containers(hosts, firsts);
    free(firsts);
    free(first_of_host);
    free(first);
}
