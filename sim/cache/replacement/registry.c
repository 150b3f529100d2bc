#include "sim/cache/replacement/replacement.h"

extern const replacement_policy lru_replacement, fifo_replacement;

const replacement_policy *const replacement_policies[] = {&lru_replacement, &fifo_replacement,
                                                          NULL};

const char *replacement_policy_name(size_t index) {
    return replacement_policies[index] ? replacement_policies[index]->name : NULL;
}
