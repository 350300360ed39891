#pragma once

#include "scenarios.h"

/* Whether failures and stops are tried at every point, which takes long. */
extern bool every_point;

/* Each of these takes one scenario. */
void test_threads(const scenario *scenario);
void test_failures(const scenario *scenario);
void test_stops(const scenario *scenario);
void test_answer(const scenario *scenario);

void test_distance_kernels(ct_isa isa, ct_type type);
void test_center_kernels(ct_isa isa, ct_type type);
void test_search_kernels(ct_isa isa, ct_type type);
void test_sum_kernels(ct_isa isa, ct_type type);
void test_offsets(ct_isa isa, ct_type type);
