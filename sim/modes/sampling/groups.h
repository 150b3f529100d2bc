// Sorts a trace's phases into groups that should take about the same time and DRAM traffic.
//
// Phases are of one kind if their launches have the same codes and shapes of block. They form a
// group if they are of one kind, follow phases of one kind, and have about the work and the demands
// of the group's first. The first phase of each kind finds its code cold, and is a group of its
// own.
#pragma once

#include "sim/modes/sampling/survey.h"

typedef struct {
    size_t size; // in phases
    // The phases after the first that are unlike those before them in their instructions, in the
    // pattern of their accesses, or in their DRAM traffic.
    size_t variants;
    bool moves_data; // some phase repeats an earlier one at other addresses
} phase_group;

// Fills in each phase's group. The caller frees the list.
phase_group *form_groups(survey *found, size_t *count);
// A rough time for the launch: its largest demand, and the time that it takes to launch.
double rough_cycles(const demand *needs);
