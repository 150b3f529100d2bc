#include "sim/modes/sampling/groups.h"

#include <math.h>

#include "traces/lib/util/hash.h"

// A phase is compared with at most this many groups, starting with the one that grew last.
enum { MOST_COMPARISONS = 256 };
// DRAM traffic counts as the same within this share of a launch's own, or of an average launch's.
// That is well within what a margin allows for the warming.
#define SAME_TRAFFIC 0.002

// A group to which phases are still being added.
typedef struct forming {
    const phase *first;
    phase *last;
    struct forming *next; // of the same context
} forming;

typedef struct {
    const survey *found;
    double mean_dram; // the DRAM's demands of an average launch
} grouper;

double rough_cycles(const demand *needs) {
    float most = 1;
    for (int i = DEMAND_LAUNCH + 1; i < DEMAND_COUNT; i++)
        most = WL_MAX(most, needs->cycles[i]);
    return most + needs->cycles[DEMAND_LAUNCH];
}

static double dram_cycles_of(const demand *needs) {
    return needs->cycles[DEMAND_DRAM_READS] + needs->cycles[DEMAND_DRAM_WRITES];
}

static bool are_alike(const grouper *self, const demand *a, const demand *b) {
    double negligible = NEGLIGIBLE * rough_cycles(a);
    for (int i = 0; i < DEMAND_COUNT; i++) {
        double larger = WL_MAX(a->cycles[i], b->cycles[i]), allowed = negligible;
        // What the mini_l2 counts is known only as well as a count of random events is.
        if (i == DEMAND_FAR_FETCHES)
            allowed += sqrt(larger * a->far_fetch_cycles * (self->found->l2_scale - 1));
        // DRAM traffic matters even where it takes no time.
        if (i >= DEMAND_DRAM_FETCHES)
            allowed =
                WL_MIN(negligible, BAND * self->mean_dram) + sqrt(larger * self->found->dram_grain);
        if (fabsf(a->cycles[i] - b->cycles[i]) > WL_MAX(BAND * larger, allowed))
            return false;
    }
    return true;
}

// A sample is scaled by its work, so that must agree even where it is too little to take any time.
static bool belongs(const grouper *self, const phase *member, const forming *group) {
    double work = (double)member->work, first_work = (double)group->first->work;
    if (fabs(work - first_work) > BAND * fmax(work, first_work))
        return false;
    const surveyed_launch *ours = &self->found->launches[member->first_launch];
    const surveyed_launch *theirs = &self->found->launches[group->first->first_launch];
    for (size_t i = 0; i < member->launch_count; i++)
        if (!are_alike(self, &ours[i].needs, &theirs[i].needs))
            return false;
    return true;
}

static bool has_same_launches(const survey *found, const phase *member, const phase *earlier) {
    for (size_t i = 0; i < member->launch_count; i++)
        if (found->launches[member->first_launch + i].content !=
            found->launches[earlier->first_launch + i].content)
            return false;
    return true;
}

static bool has_same_traffic(const grouper *self, const phase *member, const phase *earlier) {
    const surveyed_launch *ours = &self->found->launches[member->first_launch];
    const surveyed_launch *theirs = &self->found->launches[earlier->first_launch];
    for (size_t i = 0; i < member->launch_count; i++) {
        double dram = dram_cycles_of(&ours[i].needs);
        if (fabs(dram - dram_cycles_of(&theirs[i].needs)) >
            SAME_TRAFFIC * fmax(dram, self->mean_dram))
            return false;
    }
    return true;
}

// Phases share it if they are of one group, and differ only in where their data lies.
static uint64_t pattern_of(const survey *found, const phase *member) {
    const surveyed_launch *launches = &found->launches[member->first_launch];
    uint64_t pattern = wl_mix(0, member->group);
    for (const surveyed_launch *at = launches; at < launches + member->launch_count; at++)
        pattern = wl_mix(pattern, at->needs.signature ? at->needs.signature : at->content);
    return pattern;
}

// A phase is compared with the latest variant that has its pattern.
static void count_variants(const grouper *self, phase_group *groups) {
    const survey *found = self->found;
    uint64_t *patterns = wl_alloc(found->phase_count + 1, sizeof *patterns);
    for (size_t i = 0; i < found->phase_count; i++)
        patterns[i] = pattern_of(found, &found->phases[i]);
    const phase **latest = wl_alloc(rank_keys(patterns, found->phase_count) + 1, sizeof *latest);
    for (size_t i = 0; i < found->phase_count; i++) {
        const phase *member = &found->phases[i], **like = &latest[patterns[i]];
        phase_group *group = &groups[member->group];
        if (*like && has_same_traffic(self, member, *like)) {
            group->moves_data |= !has_same_launches(found, member, *like);
        } else {
            *like = member;
            group->variants += group->size > 0;
        }
        group->size++;
    }
    free((void *)latest);
    free(patterns);
}

// Takes the group that the phase belongs to out of the list, if there is one.
static forming *take_group(const grouper *self, const phase *member, forming **list) {
    for (size_t tried = 0; *list && tried < MOST_COMPARISONS; tried++, list = &(*list)->next) {
        forming *group = *list;
        if (belongs(self, member, group)) {
            *list = group->next;
            return group;
        }
    }
    return NULL;
}

static uint64_t kind_of(const survey *found, const phase *which) {
    const surveyed_launch *launches = &found->launches[which->first_launch];
    uint64_t kind = 0;
    for (size_t i = 0; i < which->launch_count; i++)
        kind = wl_mix(wl_mix(kind, launches[i].shape),
                      which->launch_count > 1 ? launches[i].stream : 0);
    return kind;
}

// Numbers each phase by its kind and by what came just before it.
static uint64_t *number_contexts(const survey *found) {
    uint64_t *keys = wl_alloc(found->phase_count + 1, sizeof *keys), before = 0;
    for (size_t i = 0; i < found->phase_count; i++)
        keys[i] = kind_of(found, &found->phases[i]);
    bool *is_known = wl_alloc(rank_keys(keys, found->phase_count) + 1, sizeof *is_known);
    for (size_t i = 0; i < found->phase_count; i++) {
        uint64_t kind = keys[i];
        const surveyed_launch *first = &found->launches[found->phases[i].first_launch];
        uint64_t context = 2 * (2 * before + first->follows_copy) + first->starts_on_odd_sm;
        keys[i] = wl_mix(wl_mix(0, kind), is_known[kind] ? 1 + context : 0);
        is_known[kind] = true;
        before = kind;
    }
    free(is_known);
    rank_keys(keys, found->phase_count);
    return keys;
}

static double mean_dram_of(const survey *found) {
    double sum = 0;
    for (size_t i = 0; i < found->launch_count; i++)
        sum += dram_cycles_of(&found->launches[i].needs);
    return sum / (double)max64(found->launch_count, 1);
}

phase_group *form_groups(survey *found, size_t *count) {
    grouper self = {found, mean_dram_of(found)};
    uint64_t *contexts = number_contexts(found);
    phase_group *groups = wl_alloc(found->phase_count + 1, sizeof *groups);
    forming *all = wl_alloc(found->phase_count + 1, sizeof *all);
    forming **lists = wl_alloc(found->phase_count + 1, sizeof *lists); // for each context
    *count = 0;
    for (size_t i = 0; i < found->phase_count; i++) {
        phase *member = &found->phases[i];
        forming **list = &lists[contexts[i]], *group = take_group(&self, member, list);
        if (group) {
            group->last->next_in_group = i;
        } else {
            group = &all[(*count)++];
            group->first = member;
        }
        group->last = member;
        group->next = *list;
        *list = group;
        member->group = (size_t)(group - all);
    }
    count_variants(&self, groups);
    free((void *)lists);
    free(all);
    free(contexts);
    return groups;
}
