/* The clocks and power of a solve that has no score. */
#include "sections.h"

void put_sensors(const struct document *document, struct saved_sensors sensors, bool is_estimate)
{
    put_figure(document, "CPU clock",
               isnan(sensors.ghz) ? "unknown"
                                  : text_printf("%s GHz%s", figure_text(sensors.ghz, 2).text,
                                                is_estimate ? ", estimated" : "")
                                        .text);
    put_figure(document, "CPU power", watts_text(sensors.watts).text);
    if (!isnan(sensors.gpu_mhz))
        put_figure(document, "GPU clock",
                   text_printf("%s MHz", figure_text(sensors.gpu_mhz, 0).text).text);
    if (!isnan(sensors.gpu_watts))
        put_figure(document, "GPU power", watts_text(sensors.gpu_watts).text);
}

void put_watts_note(const struct document *document, const struct saved_launch *launch,
                    bool has_watts)
{
    if (launch->meter && has_watts)
        put_note(document,
                 "These watts are from RAPL or NVML, not from the meter. They meet none of the "
                 "EE HPC WG's levels.");
}
