/* A command goes down the tree, and the sums come back up. A rank gets its next command only after
 * its parent has its sum, and the last command is to close, so no message is ever left over. */
#include "comm/reduction.h"

#include "internal.h"

enum { ON_HOST, AMONG_HOSTS, LEVELS, MAX_CHILDREN = 2 * LEVELS };
enum command { COMMAND_NONE, COMMAND_REDUCE, COMMAND_CLOSE };

/* One message at a time goes each way. */
struct link {
    MPI_Comm comm;
    int peer;
    MPI_Request send, receive;
};

static struct {
    bool open, closing, is_root;
    struct reduction calls;
    MPI_Comm levels[LEVELS];
    struct link parent, children[MAX_CHILDREN];
    int child_count;
    int next_command, command; /* `command` is being carried out */
    char *sums;                /* this rank's, and then each child's */
} tree;

static struct link link_to(MPI_Comm comm, int peer)
{
    return (struct link){comm, peer, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
}

static void link_level(MPI_Comm comm)
{
    int me, size;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &size);
    tree.is_root = me == 0;
    tree.parent = link_to(comm, (me - 1) / 2);
    for (int child = 2 * me + 1; child <= 2 * me + 2 && child < size; child++)
        tree.children[tree.child_count++] = link_to(comm, child);
}

static void send_to(struct link *link, const void *data, int bytes)
{
    MPI_Isend(data, bytes, MPI_BYTE, link->peer, 0, link->comm, &link->send);
}

static void receive_from(struct link *link, void *data, int bytes)
{
    MPI_Irecv(data, bytes, MPI_BYTE, link->peer, 0, link->comm, &link->receive);
}

static bool is_idle(struct link *link)
{
    int sent, received;
    MPI_Test(&link->send, &sent, MPI_STATUS_IGNORE);
    MPI_Test(&link->receive, &received, MPI_STATUS_IGNORE);
    return sent && received;
}

static char *sum_of_child(int child)
{
    return tree.sums + (ptrdiff_t)(1 + child) * tree.calls.bytes;
}

void reduction_open(MPI_Comm comm, MPI_Comm host, struct reduction reduction)
{
    memset(&tree, 0, sizeof tree);
    tree.calls = reduction;
    tree.sums = allocate(1 + MAX_CHILDREN, (size_t)reduction.bytes);
    link_level(tree.levels[ON_HOST] = host);
    tree.levels[AMONG_HOSTS] = comm_split(comm, tree.is_root ? 0 : MPI_UNDEFINED, 0);
    if (tree.is_root)
        link_level(tree.levels[AMONG_HOSTS]);
    if (!tree.is_root)
        receive_from(&tree.parent, &tree.next_command, sizeof tree.next_command);
    tree.open = true;
}

static int new_command(void)
{
    if (!tree.is_root)
        return is_idle(&tree.parent) ? tree.next_command : COMMAND_NONE;
    if (tree.closing)
        return COMMAND_CLOSE;
    return tree.calls.is_due(tree.calls.context) ? COMMAND_REDUCE : COMMAND_NONE;
}

static void begin_command(void)
{
    for (int i = 0; i < tree.child_count; i++) {
        if (tree.command == COMMAND_REDUCE)
            receive_from(&tree.children[i], sum_of_child(i), tree.calls.bytes);
        send_to(&tree.children[i], &tree.command, sizeof tree.command);
    }
    if (tree.command == COMMAND_REDUCE)
        tree.calls.measure(tree.calls.context, tree.sums);
}

static void pass_sum_on(void)
{
    for (int i = 0; i < tree.child_count; i++)
        tree.calls.add(tree.sums, sum_of_child(i));
    if (tree.levels[AMONG_HOSTS] != MPI_COMM_NULL)
        tree.calls.end_host(tree.calls.context, tree.sums);
    if (!tree.is_root) {
        receive_from(&tree.parent, &tree.next_command, sizeof tree.next_command);
        send_to(&tree.parent, tree.sums, tree.calls.bytes);
    } else if (!tree.closing) {
        tree.calls.deliver(tree.calls.context, tree.sums);
    }
}

void reduction_advance(void)
{
    if (!tree.open)
        return;
    if (tree.command == COMMAND_NONE) {
        tree.command = new_command();
        if (tree.command == COMMAND_NONE)
            return;
        begin_command();
    }
    for (int i = 0; i < tree.child_count; i++)
        if (!is_idle(&tree.children[i]))
            return;
    tree.open = tree.command == COMMAND_REDUCE;
    if (tree.open)
        pass_sum_on();
    tree.command = COMMAND_NONE;
}

void reduction_close(void)
{
    tree.closing = true;
    for (struct waiting waiting = {0}; reduction_advance(), tree.open;)
        comm_poll(&waiting);
    for (int level = 0; level < LEVELS; level++)
        if (tree.levels[level] != MPI_COMM_NULL)
            MPI_Comm_free(&tree.levels[level]);
    free(tree.sums);
}
