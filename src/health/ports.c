/* Judges network ports: against those of another reading, and by the growth of their counters. */
#include "health/devices.h"

#include "base/files.h"

#include <math.h>

/* Some drivers give all the ports of a PCI function one number, so the name decides among those. */
static const struct port *port_in_place(const struct devices *devices, const struct port *like)
{
    const struct port *found = NULL;
    for (const struct port *port = devices->ports; port < devices->ports + devices->port_count;
         port++)
        if (*port->pci && strcmp(port->pci, like->pci) == 0 && port->number == like->number &&
            port->kind == like->kind && (!found || strcmp(port->name, like->name) == 0))
            found = port;
    return found;
}

/* The port of `now` that `other` has as `like`, or NULL. Its place counts before its name, because
 * when an adapter vanishes, the next one takes over its name. */
static const struct port *same_port(const struct devices *now, const struct devices *other,
                                    const struct port *like)
{
    const struct port *found = port_in_place(now, like);
    for (int i = 0; !found && i < now->port_count; i++)
        if (strcmp(now->ports[i].name, like->name) == 0 && !port_in_place(other, &now->ports[i]))
            found = &now->ports[i];
    return found;
}

/* ---- States and rates ---- */

/* A port whose rate is unknown may be as fast as any. */
static int count_up(const struct devices *devices, const struct port *like, bool with_unknown)
{
    int count = 0;
    for (const struct port *port = devices->ports; port < devices->ports + devices->port_count;
         port++)
        count += port->kind == like->kind && port->state == PORT_UP &&
                 (port->mbits >= like->mbits || (with_unknown && port->mbits == 0));
    return count;
}

/* Two hosts may have their cables in different ports. So a host lacks a port only if it has fewer
 * that are up and at least this fast. */
static bool lacks_one_like(const struct devices *now, const struct devices *other,
                           const struct port *like)
{
    return like->state == PORT_UP && count_up(now, like, true) < count_up(other, like, false);
}

/* Beside a faster network, an Ethernet port of up to 10 Gb/s is taken to be for management. For
 * that, 1 Gb/s is enough. */
static bool has_enough_for_management(const struct devices *now, const struct devices *other,
                                      const struct port *like)
{
    const struct port gigabit = {.kind = PORT_ETHERNET, .state = PORT_UP, .mbits = 1000};
    bool has_faster = false;
    for (int i = 0; i < other->port_count; i++)
        has_faster |= other->ports[i].mbits > like->mbits;
    return like->kind == PORT_ETHERNET && like->mbits <= 10000 && has_faster &&
           !lacks_one_like(now, other, &gigabit);
}

/* A container may be shown no ports, or only the InfiniBand ones. */
static bool would_show(const struct devices *now, const struct port *missing)
{
    if (now->ports_left_out > 0)
        return false;
    for (int i = 0; i < now->port_count; i++)
        if (now->ports[i].kind == missing->kind || now->ports[i].kind == PORT_ETHERNET)
            return true;
    return *missing->pci && now->card_count > 0 && now->cards_left_out == 0 &&
           !card_at(now, missing->pci);
}

static bool on_other_model(const struct devices *now, const struct port *port,
                           const struct devices *other, const struct port *like)
{
    const struct card *card = card_at(now, port->pci), *others = card_at(other, like->pci);
    return card && others && strcmp(card->model, others->model) != 0;
}

static struct text state_text(const struct port *port)
{
    static const char *const words[PORT_STATES] = {"unknown", "up", "down",
                                                   "waiting for a subnet manager", "disabled"};
    return port->mbits > 0 ? text_printf("%s at %g Gb/s", words[port->state], port->mbits / 1e3)
                           : text_printf("%s", words[port->state]);
}

void ports_compare(const struct devices *now, const struct devices *other, const char *peer,
                   struct shortfalls *found)
{
    for (const struct port *like = other->ports; like < other->ports + other->port_count; like++) {
        if (!lacks_one_like(now, other, like))
            continue;
        const struct port *port = same_port(now, other, like);
        struct text elsewhere = state_elsewhere(peer, state_text(like));
        if (!port && would_show(now, like))
            clause_add(peer ? &found->doubts : &found->faults, "port %s%s%s is missing, and %s",
                       like->name, *like->pci ? " at " : "", like->pci, elsewhere.text);
        if (!port || port->state == PORT_UNKNOWN ||
            (port->state == PORT_UP && (port->mbits == 0 || port->mbits >= like->mbits)))
            continue;
        bool may_be_meant =
            peer && (port->state == PORT_DISABLED || on_other_model(now, port, other, like) ||
                     has_enough_for_management(now, other, like));
        clause_add(may_be_meant ? &found->doubts : &found->faults, "port %s is %s, and %s",
                   port->name, state_text(port).text, elsewhere.text);
    }
}

/* ---- Counters ---- */

/* Growth is a fault from `limit`, plus `hourly` for each hour between the readings. One symbol
 * error a second is the bit error rate of 1e-12 that InfiniBand allows, at 1 Tb/s. A switch may
 * pass on packets that were damaged on another link, so those are never a fault. */
static const struct {
    const char *name;
    double limit, hourly;
    int64_t infiniband_max; /* where its counter stops */
} rules[PORT_COUNTERS] = {
    [LINK_DOWNS] = {"link failure", 1, 0, UINT8_MAX},
    [LINK_RECOVERIES] = {"link retraining", 10, 10, UINT8_MAX},
    [SYMBOL_ERRORS] = {"symbol error", 100, 3600, UINT16_MAX},
    [RECEIVE_ERRORS] = {"damaged packet", INFINITY, 0, UINT16_MAX},
};

static void judge_counter(const struct port *start, const struct port *now, enum port_counter which,
                          double hours, struct shortfalls *found)
{
    int64_t before = start->counters[which], after = now->counters[which];
    if (before == ABSENT || after == ABSENT)
        return;
    int64_t growth = after >= before ? after - before : after; /* It has been reset if it fell. */
    bool is_fault = (double)growth >= rules[which].limit + floor(rules[which].hourly * hours);
    if (growth > 0)
        clause_add(is_fault ? &found->faults : &found->doubts,
                   "port %s counted %lld %s%s during the run", now->name, (long long)growth,
                   rules[which].name, plural(growth));
    if (!is_fault && now->kind == PORT_INFINIBAND && after == rules[which].infiniband_max)
        clause_add(&found->doubts, "port %s can count no more %ss until its counters are reset",
                   now->name, rules[which].name);
}

void ports_judge_counters(const struct devices *start, const struct devices *now,
                          struct shortfalls *found)
{
    double hours = fmax(now->read_seconds - start->read_seconds, 0) / 3600;
    for (const struct port *like = start->ports; like < start->ports + start->port_count; like++) {
        const struct port *port = same_port(now, start, like);
        for (enum port_counter which = 0; port && which < PORT_COUNTERS; which++)
            judge_counter(like, port, which, hours, found);
    }
}
