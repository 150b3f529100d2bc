#include "sim/cache/index/index.h"

extern const index_policy linear_index, hashed_index;

const index_policy *const index_policies[] = {&linear_index, &hashed_index, NULL};

const char *index_policy_name(size_t index) {
    return index_policies[index] ? index_policies[index]->name : NULL;
}
