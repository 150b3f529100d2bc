// The dispatcher as a component. In each window it follows the SMs and the copy engine, and acts at
// each cycle at which one of them stopped for it or a kernel becomes ready.
#include <assert.h>
#include <inttypes.h>

#include "sim/model/components.h"
#include "sim/model/gpu.h"

static uint64_t step(void *component, uint64_t due, time_window *window) {
    block_dispatcher *self = component;
    gpu_model *gpu = self->gpu;
    self->first_pause = min64(self->first_pause, cycle_at(due));
    for (uint64_t now; (now = dispatch_due(self)) < window->end;) {
        size_t eligible = dispatch(self, now);
        window->start = now;
        // This shortens the window only just after the GPU was idle, so no component has passed it.
        window->end = min64(window->end, dispatch_horizon(self, now));
        window->controller_due = NEVER;
        graph_resume(gpu->graph, member_of(gpu->groups.copier, 0), window);
        for (size_t i = 0; i < eligible; i++)
            graph_resume(gpu->graph, member_of(gpu->groups.sms, self->eligible_sms[i]), window);
        self->first_pause = min64(self->first_pause, window->controller_due);
    }
    return ticks_of(dispatch_due(self));
}

static uint64_t next_work(const void *component) {
    return ticks_of(dispatch_due(component));
}

static bool outlasts_window(const block_dispatcher *self, const kernel_state *launch) {
    for (size_t i = 0; i < self->config->sm.count; i++) {
        const sm_state *sm = &self->gpu->sms[i];
        FOR_EACH_BIT (block, self->paused_at[i] == NEVER ? sm->resident_blocks : 0)
            if (sm->blocks[block].kernel == &launch->on_sm)
                return true;
    }
    return false;
}

// Only the end of a kernel makes it touch the L2, for the copies that follow. A transfer has no
// block on an SM, and so always counts as one that may end.
static uint64_t groups_touched(const void *component) {
    const block_dispatcher *self = component;
    const kernel_state *launch = self->running;
    while (launch && outlasts_window(self, launch))
        launch = launch->next;
    return launch || self->features.has_early_launches ? UINT64_MAX : bit(self->gpu->groups.sms);
}

static void dump(const void *component, FILE *to) {
    const block_dispatcher *self = component;
    for (const kernel_state *launch = self->running; launch; launch = launch->next)
        if (is_transfer(launch))
            fprintf(to, "a %s runs\n", launch->result.identity.name);
        else
            fprintf(to,
                    "kernel %" PRIu64 " runs: of its %" PRIu64 " blocks, %" PRIu64
                    " have ended and %" PRIu64 " have yet to start\n",
                    launch->result.identity.uid, launch->result.launch.block_count,
                    launch->finished_blocks, blocks_left(&launch->blocks));
}

static void check(const void *component) {
    const block_dispatcher *self = component;
    uint64_t on_sms = 0, of_kernels = 0, running = 0;
    for (size_t i = 0; i < self->config->sm.count; i++) {
        on_sms += count_bits(self->gpu->sms[i].resident_blocks);
        assert(self->paused_at[i] >= self->first_pause);
    }
    for (const kernel_state *launch = self->running; launch; launch = launch->next, running++)
        if (!is_transfer(launch))
            of_kernels += blocks_started(&launch->blocks) - launch->finished_blocks;
    assert(running == self->running_count);
    assert(on_sms == self->resident_blocks);
    // A block that cannot be read has started, but never reaches an SM.
    assert(on_sms == of_kernels || wlt_reader_error(self->job.reader)->status != WL_OK);
}

const component_kind dispatcher_component = {.name = "dispatcher",
                                             .step = step,
                                             .dump = dump,
                                             .check = check,
                                             .next_work = next_work,
                                             .groups_touched = groups_touched};
