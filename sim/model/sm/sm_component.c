// An SM as a component. It stops whenever blocks finish, so that the dispatcher can replace them.
#include "sim/model/components.h"
#include "sim/model/sm/sm.h"

static uint64_t step(void *self, uint64_t due, time_window *window) {
    sm_state *sm = self;
    // An idle SM stays behind, so that it can take a block at any cycle of the window.
    if (!sm->resident_blocks)
        return NEVER;
    uint64_t cycle = cycle_at(due);
    uint64_t paused_at = sm_run(sm, &cycle, window->end, window->every_cycle);
    if (paused_at != NEVER) {
        *sm->paused_at = paused_at;
        window->controller_due = min64(window->controller_due, paused_at);
    }
    return ticks_of(cycle);
}

static void dump(const void *self, FILE *to) {
    sm_dump(self, to);
}

static void check(const void *self) {
    sm_check(self);
}

const component_kind sm_component = {.name = "SM", .step = step, .dump = dump, .check = check};
