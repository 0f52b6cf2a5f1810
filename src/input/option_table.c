/* Each option: its name, the values that it takes, and its line of help. */
#include "option_table.h"
#include "option_values.h"

/* It does not compile unless the field has that type. */
/* clang-format off */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be put in them */
#define OFFSET(field, type) _Generic((struct options){0}.field, type: offsetof(struct options, field))
/* clang-format on */
#define FLAG(field) OPTION_FLAG, .offset = OFFSET(field, bool)
#define REAL(field, parser) OPTION_REAL, .offset = OFFSET(field, double), .parse.real = parser
#define LIST(field, parser) OPTION_LIST, .offset = OFFSET(field, struct list), .parse.list = parser
#define STRING(field, check)                                                                       \
    OPTION_STRING, .offset = OFFSET(field, const char *), .parse.string = check
#define OTHER(setter) OPTION_OTHER, .parse.other = setter

#define FOR(command) (1U << COMMAND_##command)
#define SOLVERS (FOR(RUN) | FOR(ACCEPT))
#define SIZERS (SOLVERS | FOR(TUNE))
#define MEASURERS (SIZERS | FOR(DOCTOR) | FOR(CHECK))

const struct option_row option_rows[] = {
    {"size", "LIST", "N, the order of the matrix", LIST(sizes, parse_sizes), .letter = 'n',
     .sets_n = true, .lists = FOR(RUN), .single = "N", .commands = MEASURERS,
     .help_of[COMMAND_ACCEPT] = "N, the order of the matrix in each host's own solve",
     .help_of[COMMAND_DOCTOR] = "the order of the DGEMM that is timed"},
    {"memory", "SIZE", "choose N to fill this much of each host: 80% or 16GiB", OTHER(set_memory),
     .letter = 'm', .sets_n = true, .commands = SIZERS},
    {"block", "LIST", "NB, the block size", LIST(blocks, parse_counts), .letter = 'b',
     .commands = SIZERS | FOR(CHECK), .lists = FOR(RUN) | FOR(TUNE), .single = "NB"},
    {"rows", "LIST", "P, the rows of the process grid", LIST(rows, parse_counts), .letter = 'p',
     .commands = FOR(RUN) | FOR(TUNE)},
    {"columns", "LIST", "Q, the columns of the process grid, paired with each P",
     LIST(columns, parse_counts), .letter = 'q', .commands = FOR(RUN) | FOR(TUNE)},
    {"precision", "LIST", "fp64 is HPL, the rest HPL-MxP: fp64, fp32, bf16 or fp16",
     LIST(precisions, parse_precisions), .lists = FOR(RUN), .single = "NAME", .commands = SOLVERS},
    {"threads", "N", "threads per rank; default: OMP_NUM_THREADS or one a core", OTHER(set_threads),
     .commands = MEASURERS},
    {"bind", "MODE", "whether threads are pinned to cores: auto or none", OTHER(set_bind),
     .commands = MEASURERS},
    {"smt", NULL, "run a thread on every hyperthread, not one on each core", FLAG(placement.smt),
     .commands = MEASURERS},
    {"backend", "LIST", "what does the arithmetic: auto, native, blas or cuda",
     LIST(backends, parse_backends), .lists = FOR(RUN) | FOR(DOCTOR), .single = "NAME",
     .commands = MEASURERS},
    {"blas", "LIBRARY", "run on this BLAS, such as libblis.so or libmkl_rt.so",
     STRING(blas, is_library_name), .commands = MEASURERS},
    {"gpu-panel", "WHO", "who factorises GPU panels: auto, cusolver, device or host",
     OTHER(set_gpu_panel)},
    {"gpu-transfer", "T", "how MPI gets a GPU's data: auto, direct or staged",
     OTHER(set_gpu_transfer)},
    {"gpu-settings", "S", "tuning for GPUs, as in inverse=0,tail=0,streams=1",
     OTHER(set_gpu_settings)},
    {"kernel", "NAME", "native kernel: auto, c, neon, sse4.2, avx, avx2 or avx512",
     OTHER(set_kernel), .commands = MEASURERS},
    {"isa", "LIST", "widest instructions: auto, sse4.2, avx, avx2 or avx512",
     LIST(ceilings, parse_ceilings), .lists = FOR(RUN), .single = "NAME", .commands = MEASURERS},
    {"isa-hold", "MODE", "whether --isa limits libc and MPI too: all or arithmetic",
     OTHER(set_isa_hold), .commands = FOR(RUN)},
    {"isa-audit", NULL, "prove that nothing wider than --isa runs, or name it", FLAG(isa_audit),
     .commands = SOLVERS | FOR(DOCTOR)},
    {"shm", "MODE", "on-host MPI: auto, copy, cma, xpmem, knem, window or off", OTHER(set_shm)},
    {"shm-isa", "LIST", "for copies by --shm window: sse4.2, avx, avx2 or avx512",
     LIST(shm_isas, parse_vector_isas), .commands = SIZERS, .lists = FOR(RUN), .single = "NAME"},
    {"repeat", "K", "run all the trials K times, and compare their solutions", OTHER(set_repeat),
     .commands = FOR(RUN)},
    {"duration", "TIME", "repeat the trials for this long, such as 90s, 30m or 12h",
     REAL(duration_seconds, parse_time), .commands = SOLVERS,
     .help_of[COMMAND_ACCEPT] = "add a burn-in of this length, such as 30m or 12h"},
    {"preview", "TIME", "sample each trial for this long, and project its score",
     REAL(preview_seconds, parse_time), .commands = FOR(RUN)},
    {"guard", NULL, "check the arithmetic during the solve; name a wrong host", FLAG(guard),
     .commands = SOLVERS},
    {"watchdog", "TIME", "stop if a rank hangs this long; default: 10m; 0 is off",
     REAL(watchdog_seconds, parse_time_or_zero)},
    {"tolerance", "5%", "how far a host may be below its peers or its baseline",
     REAL(tolerance, parse_percentage), .commands = FOR(ACCEPT) | FOR(CHECK),
     .help_of[COMMAND_CHECK] = "how far a rate may be below the baseline"},
    {"min-gflops", "X", "fail the whole system if it is below X GFLOP/s",
     REAL(min_gflops, parse_gflops), .commands = FOR(ACCEPT)},
    {"min-host-gflops", "X", "fail a host that is below X GFLOP/s",
     REAL(min_host_gflops, parse_gflops), .commands = FOR(ACCEPT) | FOR(CHECK)},
    {"min-efficiency", "70%", "fail a system below this share of its hosts' sum",
     REAL(min_efficiency, parse_efficiency), .commands = FOR(ACCEPT)},
    {"rpeak", "X", "the nominal peak of the whole system, in GFLOP/s",
     REAL(rpeak_gflops, parse_gflops), .commands = SOLVERS | FOR(REPORT)},
    {"power", "FILE", "a power meter's log in CSV, with times and watts",
     STRING(power, is_file_name), .commands = FOR(REPORT)},
    {"title", "TEXT", "the report's heading", STRING(title, is_title), .commands = FOR(REPORT)},
    {"baseline", "FILE", "with --dry-run: plan for the hosts in these results",
     STRING(baseline, is_file_name), .commands = SOLVERS | FOR(CHECK),
     .help_of[COMMAND_ACCEPT] = "judge each host against these earlier results",
     .help_of[COMMAND_CHECK] = "judge the host against these results of accept or check"},
    {"hosts-only", NULL, "solve on each host, but not on all of them together", FLAG(hosts_only),
     .commands = FOR(ACCEPT)},
    {"checkpoint", "FOLDER", "save progress there, so that a new launch can resume",
     STRING(checkpoint, is_folder_name), .commands = FOR(ACCEPT)},
    {"budget", "TIME", "search for no longer than this; default: 5m",
     REAL(budget_seconds, parse_time), .commands = FOR(TUNE) | FOR(CHECK),
     .help_of[COMMAND_CHECK] = "end within this time, or twice it at worst; default: 20s"},
    {"output", "FILE", "write FILE.html, FILE.csv or FILE.dat, and not a table",
     STRING(output, is_file_name), .letter = 'o', .commands = FOR(REPORT) | FOR(TUNE),
     .help_of[COMMAND_TUNE] = "the file to write; default: ./HPL.dat, if there is none"},
    {"json", "FILE", "append the results to FILE as JSON Lines", STRING(json, is_file_name),
     .commands = SOLVERS | FOR(DOCTOR) | FOR(CHECK)},
    {"json-detail", "D", "detail in --json: ranks, or hosts to keep the file small",
     OTHER(set_json_detail), .commands = SOLVERS},
    {"dry-run", NULL, "list the trials, their memory and their likely duration", FLAG(dry_run),
     .commands = SOLVERS,
     .help_of[COMMAND_ACCEPT] = "list the stages, suggest a time limit, and test nothing"},
    {"hosts", "K", "with --dry-run: plan for K hosts like this one", OTHER(set_hosts),
     .commands = SOLVERS},
    {"quiet", NULL, "leave out notes and progress lines", FLAG(quiet)},
    {"help", NULL, "show this help", .question = ASKS_HELP},
    {"version", NULL, "show the version, and the commit, compiler and flags",
     .question = ASKS_VERSION},
};

const int option_count = COUNT_OF(option_rows);
_Static_assert(COUNT_OF(option_rows) <= MAX_OPTIONS, "the parser has room for MAX_OPTIONS");

int row_named(const char *name)
{
    int i = 0;
    while (strcmp(option_rows[i].name, name) != 0)
        i++;
    return i;
}

bool command_takes(enum command command, const struct option_row *row)
{
    return row->question ||
           (row->commands ? row->commands >> command & 1 : !command_rows[command].without_mpi);
}

bool takes_single(enum command command, const struct option_row *row)
{
    return row->single && !(row->lists >> command & 1);
}

bool option_set(const struct option_row *row, const char *text, struct options *options,
                struct text *error)
{
    void *field = (char *)options + row->offset;
    switch (row->type) {
    case OPTION_FLAG:
        return parse_flag(text, field, error);
    case OPTION_REAL:
        return row->parse.real(text, field, error);
    case OPTION_LIST:
        return row->parse.list(text, field, error);
    case OPTION_STRING:
        *(const char **)field = text;
        return row->parse.string(text, error);
    default:
        return row->parse.other(text, options, error);
    }
}
