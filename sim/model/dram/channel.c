#include "sim/model/dram/channel.h"

#include "sim/config/delays.h"

enum { READ, WRITE };
enum { READ_TO_WRITE_GAP = 2 }; // idle cycles while the data bus changes direction

// Per-bank refreshes are spread evenly over the refresh interval. An all-bank refresh comes at its
// end.
static uint64_t first_refresh(const dram_channel *channel, uint64_t bank) {
    const dram_config *dram = channel->config;
    if (dram->refresh == REFRESH_NONE)
        return NEVER;
    uint64_t banks = bank_count(channel->map);
    uint64_t position = dram->refresh == REFRESH_PER_BANK ? bank + 1 : banks;
    return dram->refi * position / banks * channel->period;
}

static burst_gaps gaps_after(const dram_channel *channel, int kind) {
    const dram_config *timing = channel->config;
    uint64_t burst = channel->burst_cycles, gap = max64(timing->ccd, burst);
    uint64_t bus_clear = timing->cl + burst + READ_TO_WRITE_GAP, period = channel->period;
    uint64_t turnaround = kind == WRITE ? timing->wl + burst + timing->cdlr
                                        : bus_clear - min64(bus_clear, timing->wl);
    uint64_t precharge =
        kind == WRITE ? timing->wl + burst + timing->wr : max64(timing->rtp, burst);
    burst_gaps gaps = {.group = timing->ccd_long * period, .precharge = precharge * period};
    gaps.column[kind] = gap * period;
    gaps.column[!kind] = max64(gap, turnaround) * period;
    return gaps;
}

static warpline_bank describe_bank(const warpline_channel *view, unsigned index) {
    const dram_bank *bank = &((const dram_channel *)view)->banks[index];
    return (warpline_bank){bank->open_row, bank->waiting[READ].oldest, bank->waiting[WRITE].oldest};
}

void dram_channel_init(dram_channel *channel, const gpu_config *config, const address_map *map,
                       size_t index, link_queue *from_slices, link_queue *to_slices) {
    const dram_config *dram = &config->dram;
    *channel = (dram_channel){
        .from_slices = from_slices,
        .to_slices = to_slices,
        .config = dram,
        .map = map,
        .period = clock_period(config->sm.mhz, dram->mhz),
        .burst_cycles = divide_up(dram->burst_length, dram->data_rate),
        .burst_bytes = dram->burst_length * dram->bus_width,
    };
    policy_home home = {config, (unsigned)index, &channel->now, .clock_shift = TICK_BITS};
    channel->view = (warpline_channel){instance_of(WARPLINE_DRAM_SCHEDULER, dram->scheduler, home),
                                       bank_count(map), describe_bank};
    channel->pick = channel->view.self->policy->pick_request;
    for (int kind = READ; kind <= WRITE; kind++)
        channel->after[kind] = gaps_after(channel, kind);
    channel->column_banks.banks = wl_alloc(bank_count(map), sizeof(busy_bank));
    channel->row_banks.banks = wl_alloc(bank_count(map), sizeof(busy_bank));
    channel->activity.sectors = wl_alloc(TRAFFIC_TYPE_COUNT, sizeof *channel->activity.sectors);
    channel->banks = wl_alloc(bank_count(map), sizeof *channel->banks);
    for (unsigned i = 0; i < bank_count(map); i++) {
        dram_bank *bank = &channel->banks[i];
        *bank = (dram_bank){.open_row = WARPLINE_NO_ROW, .refresh_at = first_refresh(channel, i)};
        for (int kind = READ; kind <= WRITE; kind++)
            bank->waiting[kind].end = &bank->waiting[kind].oldest;
    }
    // A message is admitted whole while the queue has any room, so it may overfill the queue.
    size_t most = dram->queue + CHUNK_SECTORS;
    channel->requests = channel->free_requests = wl_alloc(most, sizeof *channel->requests);
    for (size_t i = 0; i + 1 < most; i++)
        channel->requests[i].younger = &channel->requests[i + 1];
}

void dram_channel_free(dram_channel *channel) {
    instance_free(channel->view.self);
    free(channel->column_banks.banks);
    free(channel->row_banks.banks);
    free(channel->banks);
    free(channel->activity.sectors);
    free(channel->requests);
    free(channel->log.items);
}

static void delay(const dram_channel *channel, uint64_t *allowed_at, uint64_t now,
                  uint64_t cycles) {
    *allowed_at = max64(*allowed_at, now + cycles * channel->period);
}

static uint64_t group_of(const dram_channel *channel, uint64_t bank) {
    uint64_t groups = channel->config->bank_groups;
    return channel->config->adjacent_groups ? bank * groups / bank_count(channel->map)
                                            : bank & (groups - 1);
}

// The next command for the bank's request.
static inline busy_bank next_command(const dram_channel *channel, uint64_t index) {
    const dram_bank *bank = &channel->banks[index];
    const dram_request *request = bank->serving;
    busy_bank next = {bank->precharge_at, request->order, .bank = (uint8_t)index};
    if (bank->open_row == request->row) {
        next.allowed_at = bank->column_at[request->writes];
        next.limits[0] = (uint8_t)(COLUMN_LIMIT + request->writes);
        next.limits[1] = (uint8_t)(GROUP_LIMIT + group_of(channel, index));
    } else if (bank->open_row == WARPLINE_NO_ROW) {
        next.allowed_at = bank->activate_at;
        next.limits[0] = ACTIVATE_LIMIT;
    }
    return next;
}

static inline void insert_bank(const dram_channel *channel, bank_list *list, uint64_t index) {
    uint64_t order = channel->banks[index].serving->order;
    unsigned at = list->count++;
    for (; at && list->banks[at - 1].order > order; at--)
        list->banks[at] = list->banks[at - 1];
    list->banks[at] = next_command(channel, index);
}

static inline void remove_bank(bank_list *list, unsigned position) {
    memmove(list->banks + position, list->banks + position + 1,
            (--list->count - position) * sizeof *list->banks);
}

// A refresh waits for the request in service, closes the row and blocks the bank. It is worked out
// only when the bank is next needed, so that an idle channel costs nothing to simulate. If several
// refreshes fell due meanwhile, only the last one can still delay a command.
static void refresh(const dram_channel *channel, dram_bank *bank, kernel_stats *counts,
                    uint64_t now) {
    const dram_config *timing = channel->config;
    uint64_t interval = timing->refi * channel->period;
    uint64_t due = now - (now - bank->refresh_at) % interval, closed_at = 0;
    if (bank->open_row != WARPLINE_NO_ROW) {
        closed_at = max64(bank->refresh_at, bank->precharge_at) + timing->rp * channel->period;
        counts->count[COUNT_DRAM_PRECHARGES]++;
    }
    delay(channel, &bank->activate_at, max64(max64(due, closed_at), bank->activate_at),
          timing->rfc);
    bank->open_row = WARPLINE_NO_ROW;
    bank->refresh_at = due + interval;
}

static void serve_next(dram_channel *channel, uint64_t index, uint64_t now) {
    dram_bank *bank = &channel->banks[index];
    bank_queue *queue = &bank->waiting[channel->mode];
    if (bank->refresh_at <= now)
        refresh(channel, bank, queue->oldest->data.counts, now);
    channel->now = now;
    dram_request **link = channel->pick(&channel->view, &queue->oldest, bank->open_row);
    bank->serving = *link;
    *link = bank->serving->younger;
    if (!*link)
        queue->end = link;
    if (!queue->oldest)
        channel->waiting_banks[channel->mode] &= ~bit(index);
    channel->busy_banks |= bit(index);
    channel->waiting_sectors[channel->mode] -= bank->serving->sectors;
    channel->batch_left -= bank->serving->sectors;
    if (bank->serving->row == bank->open_row) {
        insert_bank(channel, &channel->column_banks, index);
    } else {
        insert_bank(channel, &channel->row_banks, index);
        channel->row_due = 0;
    }
}

// The channel stays in read mode until no read is left or a batch of writes has gathered. It then
// stays in write mode until no write is left, or until the batch is done and a read is waiting.
static void choose_mode(dram_channel *channel) {
    uint64_t reads = channel->waiting_sectors[READ], writes = channel->waiting_sectors[WRITE];
    if (channel->mode == WRITE) {
        if (!writes || (reads && channel->batch_left <= 0))
            channel->mode = READ;
    } else if (writes && (!channel->queued_reads || writes >= channel->config->write_batch)) {
        channel->mode = WRITE;
        channel->batch_left = (int64_t)channel->config->write_batch;
    }
}

// Gives each idle bank its next request, if it has one of the current mode.
static void schedule_banks(dram_channel *channel, uint64_t now) {
    for (;;) {
        choose_mode(channel);
        uint64_t idle = channel->waiting_banks[channel->mode] & ~channel->busy_banks;
        if (!idle)
            return;
        serve_next(channel, lowest_bit(idle), now);
    }
}

// A burst longer than a sector serves the sectors that it covers together.
static uint32_t bursts_for(const dram_channel *channel, unsigned sectors) {
    if (channel->burst_bytes <= SECTOR_BYTES)
        return count_sectors(sectors) * (uint32_t)quotient(SECTOR_BYTES, channel->burst_bytes);
    uint32_t bursts = 0;
    for (; sectors; bursts++)
        sectors &= ~sector_group(sectors, channel->burst_bytes);
    return bursts;
}

// Keeps the queue's busy time and occupancy as integrals over time, without visiting every cycle:
// an interval subtracts its start and later adds its end. dram_channel_activity adds the end of the
// intervals that are still open.
static inline void change_occupancy(dram_channel *channel, int64_t sectors, uint64_t now) {
    channel->activity.busy_ticks += channel->queued_sectors ? 0 : -now;
    channel->queued_sectors += (uint64_t)sectors;
    channel->activity.busy_ticks += channel->queued_sectors ? 0 : now;
    channel->activity.sector_ticks -= (uint64_t)sectors * now;
}

static void enqueue(dram_channel *channel, const message *data, unsigned sectors, uint64_t slice,
                    uint64_t now) {
    uint64_t local = address_in_channel(channel->map, address_of_sectors(data->chunk, sectors));
    unsigned index = bank_of(channel->map, local);
    dram_request *request = channel->free_requests;
    channel->free_requests = request->younger;
    *request = (dram_request){.row = row_of(channel->map, local),
                              .order = channel->arrivals++,
                              .bursts_left = bursts_for(channel, sectors),
                              .slice = (uint16_t)slice,
                              .sectors = (uint8_t)count_sectors(sectors),
                              .writes = is_write(data->type),
                              .data = *data};
    request->data.sectors = (uint8_t)sectors;
    int kind = request->writes && channel->config->write_batch ? WRITE : READ;
    bank_queue *queue = &channel->banks[index].waiting[kind];
    *queue->end = request;
    queue->end = &request->younger;
    change_occupancy(channel, request->sectors, now);
    channel->queued_reads += !request->writes;
    channel->waiting_sectors[kind] += request->sectors;
    channel->waiting_banks[kind] |= bit(index);
    schedule_banks(channel, now);
}

// Takes one message into the queue, choosing among the slices round-robin.
static void admit(dram_channel *channel, uint64_t now) {
    uint64_t slices = channel->config->slices, slice = channel->next_slice;
    for (uint64_t tried = 0; tried < slices; tried++) {
        link_queue *link = &channel->from_slices[slice];
        uint64_t following = slice + 1 == slices ? 0 : slice + 1;
        if (link_next_arrival(link) <= now) {
            const message *head = link_peek(link);
            log_request(&channel->log, head, slice, now);
            // A line may lie in several banks.
            uint64_t span = min64(bit(lowest_bit(channel->map->bank_bits | CHUNK_BYTES)),
                                  bit(channel->map->row_shift));
            for (unsigned left = head->sectors, part; left; left &= ~part) {
                part = left & sector_group(left, span);
                enqueue(channel, head, part, slice, now);
            }
            link_take(link, now);
            channel->next_slice = following;
            return;
        }
        slice = following;
    }
}

static bool has_room(const dram_channel *channel) {
    return channel->queued_sectors < channel->config->queue;
}

static uint64_t next_admission(const dram_channel *channel) {
    if (!has_room(channel))
        return NEVER;
    uint64_t next = link_next_arrival(channel->from_slices);
    for (uint64_t slice = 1; slice < channel->config->slices; slice++)
        next = min64(next, link_next_arrival(&channel->from_slices[slice]));
    return next;
}

static void complete(dram_channel *channel, dram_request *request, uint64_t now) {
    const message *data = &request->data;
    uint64_t sectors = request->sectors;
    data->counts->count[request->writes ? COUNT_DRAM_WRITES : COUNT_DRAM_READS] += sectors;
    data->counts->dram_sectors[data->type] += sectors;
    data->counts->in_flight -= sectors;
    if (!request->writes) {
        // The slice's MSHRs limit its outstanding reads, so this link never fills.
        link_queue *link = &channel->to_slices[request->slice];
        uint64_t data_at = now + (channel->config->cl + channel->burst_cycles) * channel->period;
        link_room_at(link, now);
        link_send(link, data, data_at, sectors);
    }
    change_occupancy(channel, -(int64_t)sectors, now);
    channel->queued_reads -= !request->writes;
    request->younger = channel->free_requests;
    channel->free_requests = request;
}

static inline void issue_column(dram_channel *channel, unsigned position, uint64_t now) {
    const busy_bank *chosen = &channel->column_banks.banks[position];
    uint64_t index = chosen->bank, *limits = channel->limits;
    dram_bank *bank = &channel->banks[index];
    dram_request *request = bank->serving;
    const burst_gaps *gaps = &channel->after[request->writes];
    for (int kind = READ; kind <= WRITE; kind++)
        limits[COLUMN_LIMIT + kind] = max64(limits[COLUMN_LIMIT + kind], now + gaps->column[kind]);
    limits[chosen->limits[1]] = now + gaps->group;
    bank->precharge_at = max64(bank->precharge_at, now + gaps->precharge);
    request->data.counts->count[COUNT_DRAM_BUS_CYCLES] += channel->burst_cycles;
    channel->activity.bursts++;
    if (--request->bursts_left == 0) {
        channel->activity.sectors[request->data.type][index] +=
            count_sectors(request->data.sectors);
        complete(channel, request, now);
        remove_bank(&channel->column_banks, position);
        channel->busy_banks &= ~bit(index);
        schedule_banks(channel, now);
    }
}

static void issue_row(dram_channel *channel, unsigned position, uint64_t now) {
    uint64_t index = channel->row_banks.banks[position].bank;
    const dram_config *timing = channel->config;
    dram_bank *bank = &channel->banks[index];
    uint64_t *count = bank->serving->data.counts->count;
    if (bank->open_row != WARPLINE_NO_ROW) {
        bank->open_row = WARPLINE_NO_ROW;
        delay(channel, &bank->activate_at, now, timing->rp);
        channel->row_banks.banks[position] = next_command(channel, index);
        count[COUNT_DRAM_PRECHARGES]++;
        channel->activity.precharges++;
        return;
    }
    bank->open_row = bank->serving->row;
    delay(channel, &bank->column_at[READ], now, timing->rcd);
    delay(channel, &bank->column_at[WRITE], now, timing->rcd_write);
    delay(channel, &bank->precharge_at, now, timing->ras);
    delay(channel, &bank->activate_at, now, timing->rc);
    delay(channel, &channel->limits[ACTIVATE_LIMIT], now, timing->rrd);
    remove_bank(&channel->row_banks, position);
    insert_bank(channel, &channel->column_banks, index);
    count[COUNT_DRAM_ACTIVATES]++;
    channel->activity.activates++;
}

// Returns the position of the first bank in the list whose command is allowed now, and sets `*due`
// to `now`. If there is none, returns the list's count and sets `*due` to when one will be allowed.
static inline unsigned first_ready_bank(const dram_channel *channel, const bank_list *list,
                                        uint64_t now, uint64_t *due) {
    unsigned position = 0;
    uint64_t first = NEVER;
    for (; position < list->count; position++) {
        const busy_bank *next = &list->banks[position];
        first = min64(first, max64(next->allowed_at, max64(channel->limits[next->limits[0]],
                                                           channel->limits[next->limits[1]])));
        if (first <= now)
            break;
    }
    *due = max64(first, now);
    return position;
}

dram_activity dram_channel_activity(const dram_channel *channel, uint64_t now) {
    dram_activity activity = channel->activity;
    activity.busy_ticks += channel->queued_sectors ? now : 0;
    activity.sector_ticks += now * channel->queued_sectors;
    return activity;
}

uint64_t dram_channel_step(dram_channel *channel, uint64_t now) {
    if (next_admission(channel) <= now)
        admit(channel, now);
    uint64_t column_due;
    unsigned position = first_ready_bank(channel, &channel->column_banks, now, &column_due);
    bool bus_free = column_due > now || channel->config->dual_bus;
    if (column_due == now) {
        issue_column(channel, position, now);
        column_due = channel->column_banks.count ? min64(channel->limits[COLUMN_LIMIT + READ],
                                                         channel->limits[COLUMN_LIMIT + WRITE])
                                                 : NEVER;
    }
    if (channel->row_due <= now && bus_free) {
        position = first_ready_bank(channel, &channel->row_banks, now, &channel->row_due);
        if (channel->row_due == now)
            issue_row(channel, position, now);
    }
    return min64(min64(column_due, channel->row_due), next_admission(channel));
}
