/* The file `state` is a raw copy of the verdict's memory, so only the same build may read it. */
#include "checkpoint.h"

#include "base/files.h"
#include "base/hash.h"
#include "output/new_file.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *folder, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

bool checkpoint_has(const char *folder, const char *name)
{
    return access(path_of(folder, name).text, F_OK) == 0;
}

void checkpoint_note(const char *folder, const char *name, const char *line)
{
    struct path path = path_of(folder, name);
    FILE *file = fopen(path.text, "we");
    if (file)
        fprintf(file, "%s\n", line);
    if (!file || fclose(file) != 0)
        warning_printf(stderr, "cannot write '%s': %s", path.text, strerror(errno));
}

/* ---- What must be the same in every launch ---- */

/* These bear on no verdict, so they may change between launches. */
static const struct changeable_option {
    const char *word, *variable;
    bool has_value;
} changeable_options[] = {{"--json", VARIABLE_PREFIX "JSON", true},
                          {"--json-detail", VARIABLE_PREFIX "JSON_DETAIL", true},
                          {"--checkpoint", VARIABLE_PREFIX "CHECKPOINT", true},
                          {"--watchdog", VARIABLE_PREFIX "WATCHDOG", true},
                          {"--quiet", VARIABLE_PREFIX "QUIET", false}};

static const struct changeable_option *find_changeable_option(const char *setting)
{
    struct text name = text_printf("%.*s", (int)strcspn(setting, "="), setting);
    for (int i = 0; i < COUNT_OF(changeable_options); i++)
        if (strcmp(name.text, changeable_options[i].word) == 0 ||
            strcmp(name.text, changeable_options[i].variable) == 0)
            return &changeable_options[i];
    return NULL;
}

/* The order of the options must not count, so their hashes are summed. A value is hashed together
 * with the option that it follows. */
static void describe_options(struct checkpoint_head *head, char *const *words,
                             char *const *environment)
{
    uint64_t last_option = FIRST_HASH;
    for (words++; *words; words++) {
        const struct changeable_option *option = find_changeable_option(*words);
        if (option) {
            words += option->has_value && !strchr(*words, '=') && words[1];
        } else if (strcmp(*words, "accept") != 0) {
            uint64_t word =
                hash_bytes(**words == '-' ? FIRST_HASH : last_option, *words, strlen(*words));
            last_option = word;
            head->options += word;
            text_append(&head->options_text, " %s", *words);
        }
    }
    for (; *environment; environment++)
        if (starts_with(*environment, VARIABLE_PREFIX) && !find_changeable_option(*environment)) {
            head->options += hash_bytes(FIRST_HASH, *environment, strlen(*environment));
            text_append(&head->options_text, " %s", *environment);
        }
}

/* ---- The state: the head, the verdict and four arrays, each followed by its hash ---- */

static void put(FILE *file, const void *data, int64_t count, size_t size)
{
    uint64_t sum = hash_bytes(FIRST_HASH, data, (size_t)count * size);
    fwrite(data, size, (size_t)count, file);
    fwrite(&sum, sizeof sum, 1, file);
}

static bool get(FILE *file, void *data, int64_t count, size_t size)
{
    uint64_t sum = 0;
    return fread(data, size, (size_t)count, file) == (size_t)count &&
           fread(&sum, sizeof sum, 1, file) == 1 &&
           sum == hash_bytes(FIRST_HASH, data, (size_t)count * size);
}

bool checkpoint_save(const struct checkpoint *checkpoint, const struct verdict *verdict,
                     const int64_t *n, struct text *error)
{
    struct path path = path_of(checkpoint->folder, "state");
    struct new_file file;
    if (new_file_open(&file, path.text)) {
        put(file.stream, &checkpoint->head, 1, sizeof checkpoint->head);
        put(file.stream, verdict, 1, sizeof *verdict);
        put(file.stream, verdict->hosts, verdict->host_count, sizeof *verdict->hosts);
        put(file.stream, verdict->gpus, verdict->gpu_count, sizeof *verdict->gpus);
        put(file.stream, checkpoint->hosts, verdict->host_count, sizeof *checkpoint->hosts);
        put(file.stream, n, verdict->host_count, sizeof *n);
        if (new_file_commit(&file, true))
            return true;
    }
    return fail(error, "cannot write '%s': %s", path.text, strerror(errno));
}

static bool get_verdict(FILE *file, struct checkpoint *checkpoint, struct verdict *verdict,
                        int64_t **n)
{
    if (!get(file, verdict, 1, sizeof *verdict)) {
        *verdict = (struct verdict){0};
        return false;
    }
    int hosts = verdict->host_count;
    verdict->hosts = allocate(hosts, sizeof *verdict->hosts);
    verdict->gpus = allocate(verdict->gpu_count, sizeof *verdict->gpus);
    checkpoint->hosts = allocate(hosts, sizeof *checkpoint->hosts);
    *n = allocate(hosts, sizeof **n);
    return get(file, verdict->hosts, hosts, sizeof *verdict->hosts) &&
           get(file, verdict->gpus, verdict->gpu_count, sizeof *verdict->gpus) &&
           get(file, checkpoint->hosts, hosts, sizeof *checkpoint->hosts) &&
           get(file, *n, hosts, sizeof **n);
}

static bool read_state(FILE *file, struct checkpoint *checkpoint, struct verdict *verdict,
                       int64_t **n, struct text *cause)
{
    static const char damaged[] = "its file 'state' is incomplete or damaged";
    const struct checkpoint_head *own = &checkpoint->head;
    struct checkpoint_head head = *own;
    bool whole = get(file, &head, 1, sizeof head);
    if (memcmp(head.magic, own->magic, sizeof head.magic) != 0)
        return fail(cause, "its file 'state' was not written by accept");
    if (head.build != own->build)
        return fail(cause, "it was written by another build of the program");
    if (!whole)
        return fail(cause, damaged);
    if (head.options != own->options)
        return fail(cause, "it was written with the options '%.800s', not '%.800s'",
                    head.options_text.text + 1, own->options_text.text + 1);
    checkpoint->head = head;
    return get_verdict(file, checkpoint, verdict, n) || fail(cause, damaged);
}

/* The folder must exist. Otherwise a launch whose first host does not share it would start afresh,
 * and could accept what is left of the cluster. */
static bool read_folder(struct checkpoint *checkpoint, struct verdict *verdict, int64_t **n,
                        struct text *cause)
{
    const char *folder = checkpoint->folder;
    if (access(path_of(folder, ".").text, R_OK | W_OK) != 0)
        return fail(cause, "%s; give a folder that exists and that every host can write",
                    strerror(errno));
    if (checkpoint_has(folder, CHECKPOINT_STATUS))
        return fail(cause, "its acceptance has had its verdict; give an empty folder");
    FILE *file = fopen(path_of(folder, "state").text, "re");
    if (!file)
        return errno == ENOENT || fail(cause, "cannot read its file 'state': %s", strerror(errno));
    bool read = read_state(file, checkpoint, verdict, n, cause);
    fclose(file);
    return read;
}

bool checkpoint_open(struct checkpoint *checkpoint, const struct options *options,
                     char *const *environment, struct verdict *verdict, int64_t **n,
                     struct text *error)
{
    *checkpoint =
        (struct checkpoint){.folder = options->checkpoint, .head.magic = "Shakedown checkpoint\n"};
    describe_options(&checkpoint->head, options->command_line, environment);
    checkpoint->head.build = hash_build();
    if (!read_folder(checkpoint, verdict, n, error))
        return fail(error, "--checkpoint '%s': %s", checkpoint->folder, error->text);
    mkdir(path_of(checkpoint->folder, CHECKPOINT_SILENT).text, ACCESSPERMS);
    return true;
}
