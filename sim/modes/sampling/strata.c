#include "sim/modes/sampling/strata.h"

#include <math.h>

#include "traces/lib/util/hash.h"

// The aim is that two standard errors come to no more than these shares of the run's totals.
static const double tolerances[FIGURE_COUNT] = {0.01, 0.02};
enum { LEAST_STRATA = 2, ENOUGH_SAMPLES = 3, LONGEST_SHARED_TURN = 512 };

static double work_of(const phase *which) {
    return (double)max64(which->work, 1);
}

static void add_sample(spread *to, double value) {
    double deviation = value - to->mean;
    to->mean += deviation / (double)++to->samples;
    to->squares += deviation * (value - to->mean);
}

// A group's first phase often finds the caches unsettled, and stands for no other. So it counts
// only until there are enough samples without it.
static const spread *spread_of(const figure_samples *figure) {
    return figure->after_first.samples >= ENOUGH_SAMPLES ? &figure->after_first : &figure->all;
}

static double variance_of(const spread *of) {
    return of->samples > 1 ? of->squares / (double)(of->samples - 1) : 0;
}

// Each group may add to the run's variance in proportion to its share of the cycles, or of the
// figure itself if that is more.
static double samples_needed(const strata *self, sampled_figure which,
                             const double run_totals[FIGURE_COUNT]) {
    const figure_samples *figure = &self->figures[which];
    const spread *of = spread_of(figure);
    if (of->squares <= 0)
        return 0;
    double share = fmax(figure->expected / run_totals[which],
                        self->figures[FIGURE_CYCLES].expected / run_totals[FIGURE_CYCLES]);
    double errors = 2 * figure->expected / (of->mean * tolerances[which] * run_totals[which]);
    double needed = variance_of(of) * errors * errors / share;
    return needed / (1 + needed / (double)self->group.size);
}

// Variants can differ in ways that a few samples miss, so they get more strata.
static size_t stratum_length(const strata *self, const double run_totals[FIGURE_COUNT]) {
    const phase_group *group = &self->group;
    size_t pilots = group->variants || group->moves_data ? 2 : 1;
    if (self->seen < pilots)
        return 1;
    unsigned least = LEAST_STRATA + highest_bit(max64(group->variants, 1)) / 2;
    double needed = least;
    for (int i = 0; i < FIGURE_COUNT; i++)
        needed = fmax(needed, samples_needed(self, i, run_totals));
    double length = ceil((double)(group->size - pilots) / needed);
    // What is left is split evenly, so that no short stratum remains at the end.
    size_t left = group->size - self->seen;
    return divide_up(left, divide_up(left, (size_t)length));
}

// Each place in the trace has a random lot, and a phase has the least of those since its group's
// last. Groups that take turns in a loop then pick phases just after one place, and share the
// warming before it.
static uint64_t lot_of(size_t place, size_t last_of_group) {
    uint64_t least = UINT64_MAX;
    for (size_t back = 0; back < min64(place - last_of_group, LONGEST_SHARED_TURN); back++)
        least = min64(least, wl_mix(wl_mix(wl_mix(0, place - back), 0), 0));
    return least;
}

// Returns the pick's number within the stratum.
static size_t draw_lots(const strata *self, const survey *found, const phase *first,
                        size_t length) {
    size_t pick = 0, last = self->last_place, place = (size_t)(first - found->phases);
    uint64_t least = UINT64_MAX;
    for (size_t nth = 0; length > 1 && nth < length; nth++) {
        uint64_t lot = lot_of(place, last);
        pick = lot < least ? nth : pick;
        least = min64(least, lot);
        last = place;
        place = found->phases[place].next_in_group;
    }
    return pick;
}

static void add_demands(strata *self, const survey *found, const phase *member, double weight) {
    const surveyed_launch *launches = &found->launches[member->first_launch];
    for (const surveyed_launch *launch = launches; launch < launches + member->launch_count;
         launch++) {
        for (int i = 0; i < DEMAND_COUNT; i++)
            self->demand_errors[i] += weight * launch->needs.cycles[i];
        self->dram_error += weight * (double)dram_sectors_of(&launch->traffic);
        self->rough_cycles += weight > 0 ? rough_cycles(&launch->needs) : 0;
    }
}

static void open_stratum(strata *self, const survey *found, const phase *first, size_t length) {
    self->pick = self->seen + draw_lots(self, found, first, length);
    self->stratum_end = self->seen + length;
    const phase *member = first, *picked = first;
    double others_work = 0;
    for (size_t nth = self->seen; nth < self->stratum_end; nth++) {
        if (nth == self->pick) {
            picked = member;
        } else {
            others_work += work_of(member);
            add_demands(self, found, member, 1);
        }
        member = &found->phases[member->next_in_group];
    }
    self->others = length - 1;
    self->scale = others_work / work_of(picked);
    self->exposure += others_work * (others_work + work_of(picked));
    add_demands(self, found, picked, -self->scale);
}

bool strata_picks(strata *self, const survey *found, const phase *next,
                  const double run_totals[FIGURE_COUNT]) {
    if (self->seen == self->stratum_end)
        open_stratum(self, found, next, stratum_length(self, run_totals));
    self->last_place = (size_t)(next - found->phases);
    return self->seen++ == self->pick;
}

void strata_measure(strata *self, const phase *pick, double scale, sampled_figure which,
                    double value) {
    figure_samples *of = &self->figures[which];
    if (of->all.samples)
        add_sample(&of->after_first, value / work_of(pick));
    add_sample(&of->all, value / work_of(pick));
    of->estimate += value * scale;
    of->expected = spread_of(of)->mean * work_of(pick) * (double)self->group.size;
}

void strata_add_margins(const strata *self, margin_sum margins[FIGURE_COUNT]) {
    double worst = 0;
    for (int i = 0; i < DEMAND_COUNT; i++)
        worst = fmax(worst, fabs(self->demand_errors[i]));
    const double known_errors[FIGURE_COUNT] = {
        worst / self->rough_cycles * self->figures[FIGURE_CYCLES].estimate, self->dram_error};
    for (int i = 0; i < FIGURE_COUNT; i++) {
        const spread *of = spread_of(&self->figures[i]);
        if (of->samples > 1)
            margin_add_variance(&margins[i], variance_of(of) * self->exposure,
                                (double)(of->samples - 1));
        margin_add_variance(&margins[i], known_errors[i] * known_errors[i], INFINITY);
    }
}
