/* The rejected hosts, for Slurm's --exclude and for scontrol. */
#include "base/host_list.h"
#include "cmd/accept/verdict.h"

/* Any other character means something to Slurm, or to a shell. So does the name ALL. */
static bool is_plain(const char *name, size_t bytes)
{
    return bytes > 0 && !(bytes == strlen("all") && strncasecmp(name, "all", bytes) == 0) &&
           strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                        "0123456789._-") >= bytes;
}

/* Slurm usually knows a host by its short name, but that is ambiguous across several domains. */
static bool share_a_domain(const struct verdict *verdict)
{
    const char *domain = strchrnul(verdict->hosts[0].name, '.');
    for (int i = 1; i < verdict->host_count; i++)
        if (strcmp(strchrnul(verdict->hosts[i].name, '.'), domain) != 0)
            return false;
    return true;
}

struct slurm_name {
    char text[NAME_SIZE];
};

/* By host. It is "" unless the host is rejected and its name is plain. free() them. */
static struct slurm_name *rejected_names(const struct verdict *verdict)
{
    const char *stops = share_a_domain(verdict) ? "." : "";
    struct slurm_name *names = allocate(verdict->host_count, sizeof *names);
    for (int i = 0; i < verdict->host_count; i++) {
        const char *name = verdict->hosts[i].name;
        size_t bytes = strcspn(name, stops);
        if (is_rejected(&verdict->hosts[i]) && is_plain(name, bytes))
            memcpy(names[i].text, name, bytes);
    }
    return names;
}

char *exclude_list(const struct verdict *verdict, int *left_out)
{
    struct slurm_name *all = rejected_names(verdict);
    const char **names = allocate(verdict->host_count, sizeof *names);
    int count = 0;
    *left_out = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        if (*all[i].text)
            names[count++] = all[i].text;
        else
            *left_out += is_rejected(&verdict->hosts[i]);
    }
    char *list = host_list_for_slurm(names, count);
    free(names);
    free(all);
    return list;
}

/* Within single quotes, only a quote means anything to a shell. */
static json_t *drain_command(const struct verdict *verdict, const char *nodes,
                             enum host_status status, const char *reason)
{
    enum { MAX_REASON_BYTES = 300 };
    char *plain =
        escaped(reason, strlen(reason), MAX_REASON_BYTES, ESCAPE_CONTROLS | ESCAPE_NON_ASCII);
    struct text quoted = {""};
    for (const char *at = plain; *at; at++)
        text_append(&quoted, "%.*s", *at == '\'' ? 4 : 1, *at == '\'' ? "'\\''" : at);
    free(plain);
    return json_sprintf("scontrol update NodeName='%s' State=DRAIN Reason='shakedown: %s%s: %s'",
                        nodes, host_status_names[status],
                        in_precision(verdict->criteria.precision).text, quoted.text);
}

json_t *drain_commands(const struct verdict *verdict)
{
    enum { MAX_OWN_COMMANDS = 40 }; /* for each status; more hosts share one */
    struct slurm_name *all = rejected_names(verdict);
    const char **names = allocate(verdict->host_count, sizeof *names);
    json_t *commands = json_array();
    for (enum host_status status = HOST_SILENT; status >= HOST_SLOW; status--) {
        int count = 0;
        for (int i = 0; i < verdict->host_count; i++)
            if (*all[i].text && verdict->hosts[i].status == status)
                names[count++] = all[i].text;
        for (int i = 0; count <= MAX_OWN_COMMANDS && i < verdict->host_count; i++)
            if (*all[i].text && verdict->hosts[i].status == status)
                json_array_append_new(
                    commands, drain_command(verdict, all[i].text, status,
                                            host_comment(verdict, &verdict->hosts[i]).text));
        if (count > MAX_OWN_COMMANDS) {
            char *list = host_list_for_slurm(names, count);
            struct text reason = text_printf("one of %d such hosts; see the verdict", count);
            json_array_append_new(commands, drain_command(verdict, list, status, reason.text));
            free(list);
        }
    }
    free(names);
    free(all);
    return commands;
}
