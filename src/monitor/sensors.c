#include "sensors.h"

#include "base/files.h"
#include "machine.h"
#include "statistics.h"

#include <fnmatch.h>
#include <math.h>

enum { MAX_ZONES = 64, MAX_THERMOMETERS = 128 };

/* A counter of microjoules, or else a meter of microwatts. */
struct energy_zone {
    int file;
    bool of_memory, is_meter;
    double range, latest;
    double joules; /* since the first poll */
};

struct throttles {
    double cores, packages;
};

struct sensors {
    const char *root;
    int zone_count, thermometer_count;
    struct energy_zone zones[MAX_ZONES];
    int thermometers[MAX_THERMOMETERS];
    struct throttles throttles_before;
    double polled_at, celsius;
    struct series watts;
};

static bool matches(struct text text, const char *pattern)
{
    return fnmatch(pattern, text.text, 0) == 0;
}

/* From ".../temp3_label", opens ".../temp3_input". */
static int open_input_of(const char *label)
{
    return sysfs_open(NULL,
                      text_printf("%.*s_input", (int)(strrchr(label, '_') - label), label).text);
}

/* The labels of one kind of sensor that POWER's firmware offers, outside a hypervisor. */
static glob_t find_powernv_labels(const char *root, const char *kind)
{
    glob_t labels = {0}, devices = sysfs_find(root, "/sys/class/hwmon/hwmon*");
    for (size_t i = 0; i < devices.gl_pathc && labels.gl_pathc == 0; i++)
        if (matches(sysfs_line(devices.gl_pathv[i], "name"), "ibmpowernv"))
            labels = sysfs_find(devices.gl_pathv[i], text_printf("/%s*_label", kind).text);
    globfree(&devices);
    return labels;
}

/* ---- Energy ---- */

/* AMD's zones have Intel's name too. `core` and `uncore` are parts of a package, `psys` is the sum
 * of everything, and intel-rapl-mmio repeats a package: none of them may be added. */
static void find_rapl_zones(struct sensors *sensors)
{
    glob_t zones = sysfs_find(sensors->root, "/sys/class/powercap/intel-rapl:*");
    for (size_t i = 0; i < zones.gl_pathc && sensors->zone_count < MAX_ZONES; i++) {
        const char *directory = zones.gl_pathv[i];
        struct text name = sysfs_line(directory, "name");
        bool of_memory = strcmp(name.text, "dram") == 0;
        if (of_memory || starts_with(name.text, "package-"))
            sensors->zones[sensors->zone_count++] = (struct energy_zone){
                .file = sysfs_open(directory, "energy_uj"),
                .of_memory = of_memory,
                .range = number_of(sysfs_line(directory, "max_energy_range_uj"))};
    }
    globfree(&zones);
}

/* "Chip 0 " is a processor, and rails such as "Chip 0 Vdd" are parts of it. */
static void find_powernv_zones(struct sensors *sensors)
{
    glob_t labels = find_powernv_labels(sensors->root, "energy");
    for (size_t i = 0; i < labels.gl_pathc && sensors->zone_count < MAX_ZONES; i++) {
        struct text label = sysfs_line(NULL, labels.gl_pathv[i]);
        bool of_memory = matches(label, "Chip * Memory");
        if (of_memory || (matches(label, "Chip *") && !matches(label, "Chip * ?*")))
            sensors->zones[sensors->zone_count++] = (struct energy_zone){
                .file = open_input_of(labels.gl_pathv[i]), .of_memory = of_memory, .range = 0x1p64};
    }
    globfree(&labels);
}

/* The meters "CPU" and "SysIO" are parts of a socket, and "Module" includes a GPU. */
static void find_grace_zones(struct sensors *sensors)
{
    glob_t meters = sysfs_find(sensors->root, "/sys/class/hwmon/hwmon*");
    for (size_t i = 0; i < meters.gl_pathc && sensors->zone_count < MAX_ZONES; i++) {
        /* Where the files are depends on the kernel. */
        const char *hwmon = meters.gl_pathv[i];
        struct text directory =
            text_printf("%s%s", hwmon, *sysfs_line(hwmon, "power1_oem_info").text ? "" : "/device");
        if (matches(sysfs_line(directory.text, "power1_oem_info"), "Grace Power Socket *"))
            sensors->zones[sensors->zone_count++] = (struct energy_zone){
                .file = sysfs_open(directory.text, "power1_average"), .is_meter = true};
    }
    globfree(&meters);
}

/* A meter's reading stands for all the time since the last. NaN if the counter may have wrapped
 * unseen, or has been reset. */
static double joules_since(const struct energy_zone *zone, double reading, double seconds)
{
    const double max_watts = 2000, lag_seconds = 0.1;
    if (zone->is_meter)
        return reading > 0 && reading <= 1e6 * max_watts ? 1e-6 * reading * seconds : NAN;
    double used = reading - zone->latest + (reading < zone->latest ? zone->range : 0);
    double max_used = 1e6 * max_watts * (seconds + lag_seconds);
    return used >= 0 && used <= max_used && max_used < zone->range ? 1e-6 * used : NAN;
}

static void poll_energy(struct sensors *sensors, double at)
{
    double seconds = at - sensors->polled_at, all_joules = 0;
    for (int i = 0; i < sensors->zone_count; i++) {
        struct energy_zone *zone = &sensors->zones[i];
        double reading = number_of(sysfs_read(zone->file));
        double joules = at > 0 ? joules_since(zone, reading, seconds) : 0;
        zone->latest = reading;
        zone->joules += joules;
        all_joules += joules;
    }
    if (seconds > 0 && all_joules > 0)
        series_cover(&sensors->watts, sensors->polled_at, at, all_joules / seconds);
}

/* A package that used nothing has a dummy counter, as in a virtual machine. */
static double joules_of(const struct sensors *sensors, bool of_memory)
{
    double joules = 0;
    for (const struct energy_zone *zone = sensors->zones;
         zone < sensors->zones + sensors->zone_count; zone++)
        if (zone->of_memory == of_memory)
            joules += of_memory || zone->joules > 0 ? zone->joules : NAN;
    return joules;
}

double sensors_joules(const struct sensors *sensors)
{
    double package_joules = joules_of(sensors, false);
    return package_joules > 0 ? package_joules + joules_of(sensors, true) : NAN;
}

/* Counters move in steps of a millisecond or more, so they say little of a short solve. */
static void record_energy(const struct sensors *sensors, const struct timeline *timeline,
                          struct sensor_record *record)
{
    const double shortest_seconds = 0.1;
    double joules = sensors_joules(sensors), memory_joules = joules_of(sensors, true);
    if (isnan(joules) || sensors->polled_at < shortest_seconds)
        return;
    record->joules = joules;
    record->watts = joules / sensors->polled_at;
    record->memory_watts = memory_joules > 0 ? memory_joules / sensors->polled_at : NAN;
    series_read(&sensors->watts, timeline, record->series_watts);
}

/* ---- Temperature ---- */

/* The first input of these drivers is the package's. Disks and network cards have others.
 * Grace's zones are all of the type acpitz, and differ in their descriptions. */
static bool is_processor(struct text name)
{
    return components_name(
               "coretemp,k10temp,zenpower,cpu_thermal,cpu-thermal,x86_pkg_temp,apm_xgene",
               name.text) ||
           matches(name, "Thermal Zone Skt* TJMax");
}

static void find_thermometers(struct sensors *sensors, const char *pattern, const char *name,
                              const char *input)
{
    glob_t found = sysfs_find(sensors->root, pattern);
    for (size_t i = 0; i < found.gl_pathc && sensors->thermometer_count < MAX_THERMOMETERS; i++) {
        const char *device = found.gl_pathv[i];
        int file = is_processor(sysfs_line(device, name)) ? sysfs_open(device, input) : -1;
        if (file >= 0)
            sensors->thermometers[sensors->thermometer_count++] = file;
    }
    globfree(&found);
}

/* As in "Chip 0 Core 4", beside those of DIMMs, GPUs and voltage regulators. */
static void find_powernv_thermometers(struct sensors *sensors)
{
    glob_t labels = find_powernv_labels(sensors->root, "temp");
    for (size_t i = 0; i < labels.gl_pathc && sensors->thermometer_count < MAX_THERMOMETERS; i++) {
        const char *label = labels.gl_pathv[i];
        int file = matches(sysfs_line(NULL, label), "*Core *") ? open_input_of(label) : -1;
        if (file >= 0)
            sensors->thermometers[sensors->thermometer_count++] = file;
    }
    globfree(&labels);
}

static void poll_thermometers(struct sensors *sensors)
{
    const double hottest_celsius = 150;
    for (int i = 0; i < sensors->thermometer_count; i++) {
        double celsius = number_of(sysfs_read(sensors->thermometers[i])) / 1000;
        if (celsius > 0 && celsius < hottest_celsius)
            sensors->celsius = fmax(sensors->celsius, celsius);
    }
}

/* ---- Throttling ---- */

/* Every CPU of a core, or of a package, shows its count, so only the first of them adds it. */
static void add_count(const char *cpu, const char *counter, const char *siblings, double *sum)
{
    double number = strtod(strrchr(cpu, '/') + strlen("/cpu"), NULL);
    if (number_of(sysfs_line(cpu, siblings)) != number)
        return;
    double count = number_of(sysfs_line(cpu, counter));
    if (!isnan(count))
        *sum = isnan(*sum) ? count : *sum + count;
}

static struct throttles read_throttles(const char *root)
{
    struct throttles counts = {NAN, NAN};
    glob_t found = sysfs_find(root, "/sys/devices/system/cpu/cpu[0-9]*/thermal_throttle");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *cpu = found.gl_pathv[i];
        *strrchr(cpu, '/') = '\0';
        add_count(cpu, "thermal_throttle/core_throttle_count", "topology/thread_siblings_list",
                  &counts.cores);
        add_count(cpu, "thermal_throttle/package_throttle_count", "topology/core_siblings_list",
                  &counts.packages);
    }
    globfree(&found);
    return counts;
}

/* A count falls when a CPU goes offline. */
static double rise(double before, double after)
{
    return after >= before ? after - before : NAN;
}

/* ---- All of them ---- */

struct sensors *sensors_open(const char *root)
{
    struct sensors *sensors = allocate(1, sizeof *sensors);
    sensors->root = root;
    sensors->celsius = NAN;
    find_rapl_zones(sensors);
    find_powernv_zones(sensors);
    find_grace_zones(sensors);
    find_thermometers(sensors, "/sys/class/hwmon/hwmon*", "name", "temp1_input");
    if (sensors->thermometer_count == 0)
        find_thermometers(sensors, "/sys/class/thermal/thermal_zone*", "type", "temp");
    if (sensors->thermometer_count == 0)
        find_thermometers(sensors, "/sys/class/thermal/thermal_zone*", "device/description",
                          "temp");
    find_powernv_thermometers(sensors);
    sensors->throttles_before = read_throttles(root);
    return sensors;
}

void sensors_poll(struct sensors *sensors, double at)
{
    poll_energy(sensors, at);
    poll_thermometers(sensors);
    sensors->polled_at = at;
}

struct sensor_record sensors_close(struct sensors *sensors, const struct timeline *timeline)
{
    struct sensor_record record = sensor_record_blank();
    struct throttles throttles = read_throttles(sensors->root);
    record.hosts = 1;
    record.celsius = sensors->celsius;
    record.core_throttles = rise(sensors->throttles_before.cores, throttles.cores);
    record.package_throttles = rise(sensors->throttles_before.packages, throttles.packages);
    record_energy(sensors, timeline, &record);

    for (int i = 0; i < sensors->zone_count; i++)
        sysfs_close(sensors->zones[i].file);
    for (int i = 0; i < sensors->thermometer_count; i++)
        sysfs_close(sensors->thermometers[i]);
    free(sensors);
    return record;
}
