#include "sim/report/derived.h"

size_t traffic_rows(const gpu_config *config, const tally *counts,
                    traffic_row rows[MAX_TRAFFIC_ROWS]) {
    static const char *const paths[] = {"coretomem", "memtocore"};
    size_t count = 0;
    for (direction way = 0; way < DIRECTION_COUNT; way++)
        for (traffic_type type = 0; type < L2_WRBK_ACC; type++)
            rows[count++] =
                (traffic_row){paths[way], type, packet_bytes(&config->network, type, way),
                              counts->packets[way][type]};
    for (traffic_type type = 0; type < TRAFFIC_TYPE_COUNT; type++)
        if (counts->dram_sectors[type])
            rows[count++] = (traffic_row){is_write(type) ? "l2todram" : "dramtol2", type,
                                          SECTOR_BYTES, counts->dram_sectors[type]};
    return count;
}
