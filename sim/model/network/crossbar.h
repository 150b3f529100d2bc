// One direction of the interconnect: an input-queued crossbar in its own clock domain.
//
// Models: a flit a cycle through each input and output; head-of-line blocking, eased by an input
// speed-up; outputs granted in the order that inputs requested them, which under load is
// round-robin; finite buffers on both sides. With a hierarchy, ports have its widths, and
// messages also pass its shared ports. Leaves out: virtual channels.
#pragma once

#include "sim/model/chiplet/page_homes.h"
#include "sim/model/link.h"
#include "sim/model/network/hierarchy.h"

typedef struct {
    link_queue link;
    uint64_t entry_free_at, free_at; // of the wire into the buffer, and of the way out of it
    uint64_t enters_at, requests_at; // when its head starts to enter, and will request an output
    uint64_t passes_at;   // when its head is through the shared ports, or else when the last left
    uint16_t next_waiter; // the input behind it, while it is `waiting` for a full output
    uint16_t wanted;      // the output that its head requests
    bool waiting;
    bool has_passed; // its head has booked the shared ports
} crossbar_input;

typedef struct {
    link_queue link;
    uint64_t free_at;
    uint64_t admitted_at; // in a hierarchy, when the last reply got its place in the buffer
    uint16_t first_waiter, last_waiter; // inputs held up by a full output buffer
} crossbar_output;

typedef struct {
    _Alignas(HOST_LINE) crossbar_input *inputs; // two threads may run the two crossbars
    crossbar_output *outputs;
    size_t input_count, output_count;
    uint64_t period, input_flit_time;
    wake_table requests; // when each input may next request an output
    wake_table credits;  // when each blocked output may have room
    direction way;
    page_homes *pages; // if it carries requests on a GPU that places pages
    hierarchy *tree;   // NULL for a plain crossbar
    uint64_t
        *calendar;  // for each SM cycle of a span, a bit for each input that makes a request in it
    uint64_t *busy; // likewise, for the words of the calendar that are not zero
    uint64_t busy_cycles;
    size_t words;
} crossbar;

// It owns its links, whose other ends the caller connects.
void crossbar_init(crossbar *network, const gpu_config *config, direction way);
void crossbar_free(crossbar *network);
// Moves every message that requests an output before SM cycle `end`.
void crossbar_run(crossbar *network, uint64_t end, bool every_cycle);
