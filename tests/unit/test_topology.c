#include "machine_support.h"

#include <sched.h>
#include <stdio.h>

static void assert_counts(const char *host, int packages, int numa_nodes, int cores, int threads)
{
    struct topology *topology = open_host(host);
    struct host_summary summary = topology_summary(topology);
    assert_int_equal(summary.packages, packages);
    assert_int_equal(summary.numa_nodes, numa_nodes);
    assert_int_equal(summary.cores, cores);
    assert_int_equal(summary.cpus, threads);
    topology_close(topology);
}

static void hosts_are_counted(void **state)
{
    (void)state;
    assert_counts(TWO_SOCKETS, 2, 2, 8, 16);
    assert_counts(CHIPLETS, 2, 4, 16, 16);
    assert_counts("pu:3", 1, 1, 3, 3);
    assert_counts("pack:2 [numa] [numa] core:2 pu:1", 2, 2, 4, 4);
}

static void impossible_hosts_are_refused(void **state)
{
    (void)state;
    struct text error;
    assert_null(topology_open("two sockets", &error));
    assert_non_null(strstr(error.text, "two sockets"));
    assert_null(topology_open("core:2 pu:1(indexes=0,4096)", &error));
    assert_non_null(strstr(error.text, "limit is 4096"));
}

static void a_long_list_of_cpus_shows_that_it_was_cut(void **state)
{
    (void)state;
    char text[24];
    mask_format(cpus("0-3,8,4095"), text, sizeof text);
    assert_string_equal(text, "0-3,8,4095");
    mask_format(cpus("0,2,4,6,8,10,12,14,16,18,20"), text, sizeof text);
    assert_string_equal(text, "0,2,4,6,8,10,...");
}

static void a_thread_goes_to_its_place(void **state)
{
    (void)state;
    struct topology *topology = open_host(NULL);
    struct launch_binding binding = launch_binding_read(topology);
    struct placement placement;
    struct text error;
    assert_true(placement_choose(topology, (struct placement_request){.bind = true, .smt = true},
                                 &binding, 1, 0, &placement, &error));
    for (int thread = 0; thread < placement.threads; thread++) {
        placement_enter(&placement, thread);
        assert_true(mask_has(placement.places[thread].cpus, sched_getcpu()));
    }
    assert_true(mask_equal(launch_binding_read(topology).bound, binding.bound));
    placement_free(&placement);
    topology_close(topology);
}

static void the_widest_isa_is_the_one_linux_lists(void **state)
{
    (void)state;
    need_real_machine();
    static char line[16384];
    FILE *file = fopen("/proc/cpuinfo", "re");
    assert_non_null(file);
    while (fgets(line, sizeof line, file) && strncmp(line, "flags", strlen("flags")) != 0)
        line[0] = '\0';
    fclose(file);
    const char *flags[ISA_COUNT] = {"", " sse4_2 ", " avx ", " avx2 ", " avx512f "};
    int widest = ISA_AVX512;
    while (!strstr(line, flags[widest]))
        widest--;
    assert_int_equal(cpu_widest_isa(), widest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(hosts_are_counted),
        TEST(impossible_hosts_are_refused),
        TEST(a_long_list_of_cpus_shows_that_it_was_cut),
        TEST(a_thread_goes_to_its_place),
        TEST(the_widest_isa_is_the_one_linux_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
