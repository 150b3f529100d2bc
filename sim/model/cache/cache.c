#include "sim/model/cache/cache.h"

#include "sim/model/cache/mshrs.h"

// Only the L1 and the L2 are observed, and only an L1 has a bypass policy.
static void add_policies(cache *self) {
    policy_home home = self->wiring.home;
    subscribe(&self->subscribers, self->tags.view.self);
    if (self->config->bypass) {
        self->bypass = instance_of(WARPLINE_BYPASS, self->config->bypass, home);
        subscribe(&self->subscribers, self->bypass);
    }
    if (self->wiring.counters != COUNT_L1_READS && self->wiring.counters != COUNT_L2_READS)
        return;
    for (size_t i = 0; registry_entry(WARPLINE_OBSERVER, i); i++) {
        self->observers = wl_resize((void *)self->observers, i + 1, sizeof(warpline_instance *));
        self->observers[self->observer_count++] = instance_of(WARPLINE_OBSERVER, i, home);
        subscribe(&self->subscribers, self->observers[i]);
    }
}

void cache_init(cache *self, const cache_config *config, uint64_t line_count, cache_wiring wiring) {
    *self = (cache){.config = config, .wiring = wiring, .line_bits = lowest_bit(config->line)};
    self->wiring.home.level = wiring.level;
    self->spare_mshrs = (uint32_t)(config->mshrs - divide_up(config->mshrs, 4));
    tags_init(&self->tags, config, config->perfect ? 0 : line_count,
              instance_of(WARPLINE_REPLACEMENT, config->replacement, self->wiring.home),
              index_function_of(wiring.home.config, config->index));
    add_policies(self);
    // They count from 1, and a functional access may take one more than there are.
    self->mshr_partial_tags =
        wl_alloc(config->mshrs + 2 + PARTIAL_TAGS_AT_ONCE, sizeof *self->mshr_partial_tags);
}

void cache_free(cache *self) {
    instance_free(self->tags.view.self);
    instance_free(self->bypass);
    for (size_t i = 0; i < self->observer_count; i++)
        instance_free(self->observers[i]);
    free((void *)self->observers);
    free((void *)self->subscribers.items);
    tags_free(&self->tags);
    ring_free(&self->dirtied);
    pool_free(&self->mshrs);
    pool_free(&self->waiters);
    free(self->mshr_partial_tags);
    free(self->written);
}

void cache_reset(cache *self, uint64_t line_count) {
    NOTIFY(&self->subscribers, flush);
    if (self->listener)
        self->listener->before_emptying(self->listener);
    if (line_count == self->tags.line_count || self->config->perfect) {
        tags_clear(&self->tags);
        return;
    }
    tags_free(&self->tags);
    tags_init(&self->tags, self->config, line_count, self->tags.view.self, self->tags.indexing);
    free(self->written);
    self->written = NULL;
}

// Counts an accepted request: the sectors in neither `hits` nor `merged` missed.
static inline void count_access(cache *self, const message *request, unsigned hits,
                                unsigned merged) {
    kernel_stats *counts = request->counts;
    self->missed = (uint8_t)(request->sectors & ~hits & ~merged);
    self->first_uses = 0;
    uint64_t hit = count_sectors(hits), joined = count_sectors(merged),
             missed = count_sectors(self->missed);
    uint64_t *outcomes = counts->outcomes[self->wiring.level][request->type];
    outcomes[SECTOR_HIT] += hit;
    outcomes[SECTOR_MERGED] += joined;
    outcomes[SECTOR_MISSED] += missed;
    count(self, counts, CACHE_LOOKUPS, 1);
    if (is_atomic(request->type)) {
        count(self, counts, CACHE_ATOMICS, hit + joined + missed);
    } else if (is_write(request->type)) {
        count(self, counts, CACHE_WRITES, hit + missed);
        count(self, counts, CACHE_WRITE_HITS, hit);
    } else if (request->type == L1_PREFETCH_R) {
        counts->count[COUNT_L2_L1_PREFETCH_READS] += hit + joined + missed;
        counts->count[COUNT_L2_L1_PREFETCH_MISSES] += missed;
    } else {
        count(self, counts, CACHE_READS, hit + joined + missed);
        count(self, counts, CACHE_READ_HITS, hit);
        count(self, counts, CACHE_READ_MERGES, joined);
        count(self, counts, CACHE_READ_MISSES, missed);
    }
}

// The L2 carries out atomics, which leaves their sectors changed.
static void write_atomic_result(cache *self, const message *request, uint32_t line) {
    if (line != NO_LINE && policy_for(self, request) == WRITE_BACK) {
        // A sector that it found may have left while it waited for the others, and now comes back.
        make_valid(&self->tags.lines[line], request->sectors);
        make_dirty(self, line, request);
        return;
    }
    message result = *request;
    result.type = L2_WRBK_ACC;
    self->wiring.send(self->wiring.owner, &result);
}

static inline void finish_atomic(cache *self, const message *request, uint32_t line) {
    if (is_atomic(request->type) && is_l2(self))
        write_atomic_result(self, request, line);
}

// Reads and writes

static cache_result fetch_without_line(cache *self, const message *request, unsigned sectors) {
    uint32_t index = open_mshr(self, NULL);
    add_first_waiter(self, index, request, sectors);
    fetch(self, index, request, sectors, request->type);
    return CACHE_WAITING;
}

// A miss that may not allocate fetches what it lacks for itself alone.
static cache_result read_around(cache *self, const message *request, lookup *at, unsigned valid,
                                bool may_send) {
    if (!has_free_mshr(self))
        return RESERVATION_FAIL_MSHR;
    if (!may_send)
        return RESERVATION_FAIL_DOWNSTREAM;
    at->bypassed = true;
    count_access(self, request, request->sectors & valid, 0);
    if (valid)
        use_prefetched(self, &self->tags.lines[at->line].prefetched, request->sectors,
                       request->counts);
    return fetch_without_line(self, request, request->sectors & ~valid);
}

static inline bool is_kept_out(const cache *self, const message *request, const lookup *at) {
    return eviction_of(self, request) == NO_ALLOCATE ||
           (self->bypass && !at->present && warpline_is_load(request) &&
            self->bypass->policy->bypasses(self->bypass, request));
}

static inline uint64_t least_fetch(const cache *self, const message *request) {
    const cache_config *config = self->config;
    if (!request->l2_fetch || !is_l2(self) || !config->hints)
        return config->sector;
    return max64(config->sector, min64((uint64_t)SECTOR_BYTES << request->l2_fetch, config->line));
}

static cache_result read_miss(cache *self, const message *request, lookup *at, bool may_send) {
    unsigned valid = at->present ? self->tags.lines[at->line].valid : 0;
    uint32_t index = find_mshr(self, at);
    unsigned pending = index ? mshr_at(self, index)->pending : 0;
    unsigned lacking = request->sectors & ~valid, merged = lacking & pending;
    unsigned fetched = lacking & ~pending;
    if (!at->is_copy)
        fetched = whole_groups(fetched, least_fetch(self, request)) & ~valid & ~pending;
    else if (!index && (!has_spare_mshr(self) || !has_unreserved_ways(self, at->set, 2)))
        return has_spare_mshr(self) ? RESERVATION_FAIL_LINE : RESERVATION_FAIL_MSHR;
    if (fetched && is_kept_out(self, request, at))
        return read_around(self, request, at, valid, may_send);
    if (index ? merged && !can_merge(self, index, merged) : !has_free_mshr(self))
        return RESERVATION_FAIL_MSHR;
    if (!at->present && self->config->allocate == ALLOCATE_ON_MISS) {
        at->line = tags_choose(&self->tags, at->set);
        if (at->line == NO_LINE)
            return RESERVATION_FAIL_LINE;
    }
    if (fetched && !may_send)
        return RESERVATION_FAIL_DOWNSTREAM;

    message counted = *request;
    counted.sectors &= at->is_copy ? ~fetched : ~0U;
    count_access(self, &counted, request->sectors & valid, merged);
    use_line(self, at, request, request->sectors & (valid | pending));
    if (valid)
        use_prefetched(self, &self->tags.lines[at->line].prefetched, request->sectors,
                       request->counts);
    if (merged && mshr_at(self, index)->prefetched) {
        unsigned late =
            use_prefetched(self, &mshr_at(self, index)->prefetched, merged, request->counts);
        count(self, request->counts, CACHE_PREFETCH_LATE, count_sectors(late));
    }
    if (index) {
        add_waiter(self, index, request, lacking);
    } else {
        index = open_mshr(self, at);
        add_first_waiter(self, index, request, lacking);
    }
    if (fetched)
        fetch(self, index, request, fetched, request->type);
    return CACHE_WAITING;
}

static cache_result read_line(cache *self, const message *request, lookup *at, bool may_send) {
    if (!at->present || request->sectors & ~self->tags.lines[at->line].valid)
        return read_miss(self, request, at, may_send);
    if (is_atomic(request->type) && !may_send &&
        (policy_for(self, request) != WRITE_BACK || reaches_dirty_limit(self, at)))
        return RESERVATION_FAIL_DOWNSTREAM;
    count_access(self, request, request->sectors, 0);
    touch(self, at, request, true);
    use_prefetched(self, &self->tags.lines[at->line].prefetched, request->sectors, request->counts);
    finish_atomic(self, request, at->line);
    return CACHE_DONE;
}

static void drop_sectors(cache *self, const lookup *at, unsigned sectors) {
    cache_line *line = &self->tags.lines[at->line];
    line->valid &= ~sectors;
    line->partial &= ~sectors;
    if (!line->valid && !line->partial && !self->tags.reserved[at->line])
        tags_remove(&self->tags, at->set, at->line, false);
}

static cache_result write_around(cache *self, const message *request, const lookup *at,
                                 bool may_send) {
    if (!may_send)
        return RESERVATION_FAIL_DOWNSTREAM;
    unsigned hits = 0;
    if (at->present) {
        cache_line *line = &self->tags.lines[at->line];
        hits = request->sectors & (line->valid | line->partial);
        if (line->dirty & request->sectors)
            write_back(self, at->line, request);
        waste_prefetched(self, &line->prefetched, request->sectors, request->counts);
        drop_sectors(self, at, request->sectors);
    }
    count_access(self, request, hits, 0);
    self->wiring.send(self->wiring.owner, request);
    return CACHE_DONE;
}

static cache_result write_line(cache *self, const message *request, lookup *at, bool may_send) {
    write_policy policy = policy_for(self, request);
    if (at->present ? policy == WRITE_EVICT : !write_allocates(self, request))
        return write_around(self, request, at, may_send);

    cache_line before = at->present ? self->tags.lines[at->line] : (cache_line){0};
    uint32_t index = 0;
    unsigned fetched = 0;
    if (self->config->write_allocate == WRITE_FETCH && request->bytes != ALL_BYTES) {
        index = find_mshr(self, at);
        unsigned coming = before.valid | (index ? mshr_at(self, index)->pending : 0);
        fetched = whole_groups(request->sectors & ~coming, self->config->sector) & ~coming;
        if (fetched && !index && !has_free_mshr(self))
            return RESERVATION_FAIL_MSHR;
    }
    if (!at->present) {
        at->line = tags_choose(&self->tags, at->set);
        if (at->line == NO_LINE)
            return RESERVATION_FAIL_LINE;
    }
    if (!may_send && (policy == WRITE_THROUGH || fetched || reaches_dirty_limit(self, at) ||
                      (!at->present && is_dirty(self, at->line))))
        return RESERVATION_FAIL_DOWNSTREAM;

    unsigned hits = request->sectors & (before.valid | before.partial);
    count_access(self, request, hits, 0);
    use_line(self, at, request, hits);
    store_bytes(self, at->line, request);
    if (policy == WRITE_THROUGH)
        self->wiring.send(self->wiring.owner, request);
    else
        make_dirty(self, at->line, request);
    if (fetched)
        fetch(self, index ? index : open_mshr(self, at), request, fetched,
              is_l2(self) ? L2_WR_ALLOC_R : L1_WR_ALLOC_R);
    return CACHE_DONE;
}

cache_result cache_access(cache *self, const message *request, uint64_t line_address,
                          bool may_send) {
    if (!self->tags.line_count)
        return cache_bypass(self, request, may_send);
    lookup at = look_up(self, request, line_address);
    tell_if_absent(self, &at, line_address, false);
    cache_result result = is_write(request->type) ? write_line(self, request, &at, may_send)
                                                  : read_line(self, request, &at, may_send);
    if (__builtin_expect(self->subscribers.count, false) && !is_reservation_fail(result))
        notify_access(self, request, at);
    return result;
}

cache_result cache_read_copy(cache *self, const message *request, uint64_t line_address,
                             bool may_send) {
    lookup at = look_up(self, request, line_address);
    tell_if_absent(self, &at, line_address, true);
    at.is_copy = true;
    cache_result result = read_line(self, request, &at, may_send);
    if (self->subscribers.count && !is_reservation_fail(result))
        notify_access(self, request, at);
    return result;
}

void cache_drop_copy(cache *self, const message *stale, uint64_t line_address) {
    lookup at = look_up(self, stale, line_address);
    if (at.present)
        drop_sectors(self, &at, stale->sectors);
}

cache_result cache_bypass(cache *self, const message *request, bool may_send) {
    if (self->config->perfect) {
        count_access(self, request, request->sectors, 0);
        return CACHE_DONE;
    }
    bool awaits_data = cache_awaits_data(self, request->type);
    if (awaits_data && !has_free_mshr(self))
        return RESERVATION_FAIL_MSHR;
    if (!may_send)
        return RESERVATION_FAIL_DOWNSTREAM;
    self->missed = 0;
    count(self, request->counts, CACHE_BYPASSES, count_sectors(request->sectors));
    if (awaits_data)
        return fetch_without_line(self, request, request->sectors);
    self->wiring.send(self->wiring.owner, request);
    return CACHE_DONE;
}

// Fills

static lookup line_to_fill(cache *self, const mshr *entry, const message *reply) {
    lookup at = {.tag = entry->tag, .set = entry->set, .line = entry->line, .present = true};
    if (entry->line != NO_LINE || entry->bypass)
        return at;
    at.line = tags_find(&self->tags, at.set, at.tag);
    at.present = at.line != NO_LINE;
    if (!at.present) {
        at.line = tags_choose(&self->tags, at.set);
        message by = *reply;
        by.eviction = entry->eviction;
        by.peer = entry->first.peer;
        install(self, &at, &by);
    }
    return at;
}

// Returns whether the reply completes the waiter.
static inline bool deliver(cache *self, waiter *to, const message *reply, uint32_t line) {
    to->lacking &= ~reply->sectors;
    if (to->lacking)
        return false;
    message request = {.chunk = reply->chunk,
                       .counts = to->counts,
                       .bytes = ALL_BYTES,
                       .token = to->token,
                       .warp = to->warp,
                       .peer = to->peer,
                       .pc = to->pc,
                       .sectors = to->sectors,
                       .type = to->type};
    finish_atomic(self, &request, line);
    self->wiring.wake(self->wiring.owner, &request);
    return true;
}

static void wake_waiters(cache *self, mshr *entry, const message *reply, uint32_t line) {
    if (entry->first.lacking)
        deliver(self, &entry->first, reply, line);
    for (uint32_t *link = &entry->first.next; *link;) {
        uint32_t index = *link;
        waiter *next = waiter_at(self, index);
        if (deliver(self, next, reply, line)) {
            *link = next->next;
            pool_give(&self->waiters, index);
        } else {
            entry->last_waiter = index;
            link = &next->next;
        }
    }
}

// A write may have made some of the sectors whole while they were on their way.
static void keep_prefetched(cache *self, mshr *entry, cache_line *line, const message *reply) {
    waste_prefetched(self, &entry->prefetched, reply->sectors & line->valid, reply->counts);
    line->prefetched |= entry->prefetched & reply->sectors;
    entry->prefetched &= ~reply->sectors;
}

void cache_fill(cache *self, const message *reply) {
    mshr *entry = mshr_at(self, reply->token);
    uint64_t sectors = count_sectors(reply->sectors);
    lookup at = line_to_fill(self, entry, reply);
    uint32_t line = at.line;
    if (line != NO_LINE) {
        if (entry->prefetched)
            keep_prefetched(self, entry, &self->tags.lines[line], reply);
        make_valid(&self->tags.lines[line], reply->sectors);
        count(self, reply->counts, CACHE_FILLS, sectors);
        if (__builtin_expect(self->subscribers.count, false))
            notify_fill(self, reply, at);
    }
    reply->counts->in_flight -= sectors;
    entry->pending &= ~reply->sectors;
    wake_waiters(self, entry, reply, line);
    if (!entry->pending)
        close_mshr(self, reply->token);
}

bool cache_may_wait(cache *self, const message *request, uint64_t line_address) {
    if (!self->tags.line_count)
        return false;
    lookup at = look_up(self, request, line_address);
    return find_mshr(self, &at) || (!at.present && !has_unreserved_ways(self, at.set, 1));
}

void cache_warm(cache *self, const message *data, uint64_t line_address) {
    if (!self->tags.line_count)
        return;
    lookup at = look_up(self, data, line_address);
    tell_if_absent(self, &at, line_address, false);
    if (at.present) {
        tags_touch(&self->tags, at.set, at.line, data, false);
    } else {
        at.line = tags_choose(&self->tags, at.set);
        if (at.line == NO_LINE)
            return;
        if (tags_occupied(&self->tags, at.line)) {
            set_dirty(self, &self->tags.lines[at.line], 0);
            tags_remove(&self->tags, at.set, at.line, true);
        }
        tags_insert(&self->tags, at.set, at.line, at.tag, data);
    }
    self->tags.lines[at.line].prefetched &= ~data->sectors;
    make_valid(&self->tags.lines[at.line], data->sectors);
    if (self->subscribers.count)
        notify_warm(self, data, at);
}

void cache_warm_dirty(cache *self, const message *data, uint64_t line_address) {
    cache_warm(self, data, line_address);
    lookup at = self->tags.line_count ? look_up(self, data, line_address) : (lookup){0};
    if (!at.present)
        return;
    uint32_t oldest = age_dirty_lines(self, at.line);
    if (oldest != NO_LINE)
        set_dirty(self, &self->tags.lines[oldest], 0);
    cache_line *line = &self->tags.lines[at.line];
    set_dirty(self, line, line->dirty | data->sectors);
}

void cache_clean_one(cache *self, kernel_stats *counts) {
    uint32_t slots = self->tags.sets * self->tags.stride;
    self->has_cleaned = true;
    do
        self->clean_cursor = (self->clean_cursor + 1) % slots;
    while (!is_dirty(self, self->clean_cursor));
    write_back(self, self->clean_cursor,
               &(message){.peer = self->wiring.home.part, .counts = counts});
}
