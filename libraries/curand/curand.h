// cuRAND's host API. The manifest says which function here is behind which of theirs.
#pragma once

#include <curand.h>

#include "libraries/common/calls.h"

namespace softwarp::libs::curand {

// It has no status for what it lacks.
constexpr Statuses kStatuses = {CURAND_STATUS_OUT_OF_RANGE, CURAND_STATUS_TYPE_ERROR,
                                CURAND_STATUS_NOT_INITIALIZED, CURAND_STATUS_LAUNCH_FAILURE,
                                CURAND_STATUS_ALLOCATION_FAILED};

void make_generator(curandGenerator_t* generator, curandRngType_t type, bool is_on_host);
template <bool kOnHost>
void create(curandGenerator_t* generator, curandRngType_t type) {
  make_generator(generator, type, kOnHost);
}
void destroy(curandGenerator_t generator);
void get_version(int* version);
void get_property(libraryPropertyType property, int* value);
void set_stream(curandGenerator_t generator, cudaStream_t stream);
void set_seed(curandGenerator_t generator, uint64_t seed);
void set_offset(curandGenerator_t generator, uint64_t offset);
void set_ordering(curandGenerator_t generator, curandOrdering_t ordering);
void set_dimensions(curandGenerator_t generator, unsigned dimensions);
void generate_seeds(curandGenerator_t generator);

void generate_bits(curandGenerator_t generator, unsigned* results, size_t count);
void generate_bits(curandGenerator_t generator, unsigned long long* results, size_t count);
void generate_uniform(curandGenerator_t generator, float* results, size_t count);
void generate_uniform(curandGenerator_t generator, double* results, size_t count);

void generate_bell(curandGenerator_t generator, float* results, size_t count, float mean, float deviation,
                   bool is_logarithmic);
void generate_bell(curandGenerator_t generator, double* results, size_t count, double mean, double deviation,
                   bool is_logarithmic);
template <bool kLogarithmic>
void generate_normal(auto... arguments) {
  generate_bell(arguments..., kLogarithmic);
}

void get_directions(curandDirectionVectors32_t** vectors, curandDirectionVectorSet_t set);
void get_directions(curandDirectionVectors64_t** vectors, curandDirectionVectorSet_t set);

}  // namespace softwarp::libs::curand
