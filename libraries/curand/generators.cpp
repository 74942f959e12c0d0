#include <sys/mman.h>

#include <algorithm>
#include <cmath>

#include "libraries/curand/curand.h"
#include "libraries/curand/sequences.h"
#include "support/bits.h"

// NOLINTNEXTLINE(readability-identifier-naming): the header's name for it
struct curandGenerator_st {
  softwarp::libs::curand::Settings settings;
  bool is_on_host = false;
  cudaStream_t stream = nullptr;
  uint64_t place_in_turn = 0;  // of Philox's next result
  std::shared_ptr<softwarp::libs::curand::Sequence> sequence =
      {};  // null after a change; queued work keeps its own
};

namespace softwarp::libs::curand {
namespace {

constexpr unsigned kNvidiasDimensions = 20'000;

curandGenerator_st& generator_of(curandGenerator_t handle) {
  require(handle != nullptr, CURAND_STATUS_NOT_INITIALIZED);
  return *handle;
}

// Giving an option the value that it has changes nothing.
template <class T>
void change(curandGenerator_t handle, T Settings::* option, T value) {
  if (std::exchange(handle->settings.*option, value) != value) handle->sequence.reset();
}

void prepare(curandGenerator_t handle) {
  if (generator_of(handle).sequence) return;
  handle->sequence = Sequence::make(handle->settings);
  handle->place_in_turn = handle->settings.offset % 4;
}

// As in the host library, where Philox's offset counts turns of four and a twister has none.
void advance(curandGenerator_st& generator, size_t count, bool are_normal) {
  Settings& settings = generator.settings;
  if (settings.is_philox()) {
    settings.offset += (generator.place_in_turn + count) / 4;
    generator.place_in_turn = (generator.place_in_turn + count) % 4;
  } else if (!settings.is_twister()) {
    settings.offset +=
        are_normal && settings.makes_normals_in_pairs() ? count / 2 : count / settings.dimensions;
  }
}

template <class T, class Fill>
void generate(curandGenerator_t handle, T* results, size_t count, Fill fill, bool are_normal = false) {
  prepare(handle);
  require(count % handle->settings.dimensions == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  advance(*handle, count, are_normal);
  if (handle->is_on_host) return fill(*handle->sequence, std::span(results, count));
  enqueue(handle->stream,
          [=, sequence = handle->sequence] { fill(*sequence, std::span(reach(results, count), count)); });
}

template <class T>
void generate_scaled(curandGenerator_t handle, T* results, size_t count, T mean, T deviation,
                     bool is_logarithmic) {
  const Settings& settings = generator_of(handle).settings;
  require(!settings.makes_normals_in_pairs() || count % 2 == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  generate(
      handle, results, count,
      [=](Sequence& sequence, std::span<T> values) {
        sequence.normal(values);
        for (T& value : values)
          value = is_logarithmic ? std::exp((value * deviation) + mean) : (value * deviation) + mean;
      },
      true);
}

// Those of the 20,000 dimensions that we lack cannot be read, so that nobody takes zeros for them.
template <class Vector>
void give_directions(Vector** vectors, curandDirectionVectorSet_t set) {
  using Word = std::remove_extent_t<Vector>;
  if (set != (sizeof(Word) == 4 ? CURAND_DIRECTION_VECTORS_32_JOEKUO6 : CURAND_DIRECTION_VECTORS_64_JOEKUO6))
    lack("this set of vectors");
  static Vector* const kVectors = [] {
    constexpr size_t kFilled = round_up(kMostDimensions * sizeof(Vector), 4096);
    void* pages =
        mmap(nullptr, kNvidiasDimensions * sizeof(Vector), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED && mprotect(pages, kFilled, PROT_READ | PROT_WRITE) == 0,
            kStatuses.out_of_memory);
    Vector* all = static_cast<Vector*>(pages) + (kFilled / sizeof(Vector)) - kMostDimensions;
    for (unsigned dimension = 0; dimension < kMostDimensions; ++dimension) {
      for (size_t bit = 0; bit < std::extent_v<Vector>; ++bit)
        all[dimension][bit] = sobol_directions(dimension)[bit] >> (64 - std::extent_v<Vector>);
    }
    return all;
  }();
  require(vectors != nullptr, CURAND_STATUS_OUT_OF_RANGE);
  *vectors = kVectors;
}

}  // namespace

void make_generator(curandGenerator_t* generator, curandRngType_t type, bool is_on_host) {
  require(generator != nullptr, CURAND_STATUS_NOT_INITIALIZED);
  constexpr std::array kTypes = {CURAND_RNG_PSEUDO_DEFAULT,       CURAND_RNG_PSEUDO_XORWOW,
                                 CURAND_RNG_PSEUDO_MRG32K3A,      CURAND_RNG_PSEUDO_MTGP32,
                                 CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_DEFAULT,
                                 CURAND_RNG_QUASI_SOBOL32,        CURAND_RNG_QUASI_SOBOL64};
  if (type == CURAND_RNG_PSEUDO_MT19937)
    lack("MT19937, whose sequence is not the one that the manual describes");
  if (std::ranges::count(kTypes, type) == 0) lack(text("the generator {}", static_cast<int>(type)));
  require(is_on_host || current_device().exists, CURAND_STATUS_INITIALIZATION_FAILED);
  *generator = new curandGenerator_st{{type, CURAND_ORDERING_PSEUDO_DEFAULT}, is_on_host};
}

void destroy(curandGenerator_t generator) { delete &generator_of(generator); }

void get_version(int* version) {
  require(version != nullptr, CURAND_STATUS_OUT_OF_RANGE);
  *version = CURAND_VERSION;
}

void get_property(libraryPropertyType property, int* value) {
  require(value && static_cast<unsigned>(property) <= PATCH_LEVEL, CURAND_STATUS_OUT_OF_RANGE);
  *value = std::array{CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH}[property];
}

void set_stream(curandGenerator_t generator, cudaStream_t stream) { generator_of(generator).stream = stream; }

void set_seed(curandGenerator_t generator, uint64_t seed) {
  require(!generator_of(generator).settings.is_quasi(), CURAND_STATUS_TYPE_ERROR);
  change(generator, &Settings::seed, seed);
}

void set_offset(curandGenerator_t generator, uint64_t offset) {
  require(!generator_of(generator).settings.is_twister(), CURAND_STATUS_TYPE_ERROR);
  generator->settings.offset = offset;
  generator->sequence.reset();
}

void set_ordering(curandGenerator_t generator, curandOrdering_t ordering) {
  const Settings& settings = generator_of(generator).settings;
  const bool is_xorwow = settings.makes_normals_in_pairs() && settings.type != CURAND_RNG_PSEUDO_MRG32K3A;

  if (ordering == CURAND_ORDERING_PSEUDO_SEEDED && is_xorwow)
    lack("the SEEDED ordering, whose seeds are not published");
  if (ordering == CURAND_ORDERING_PSEUDO_DYNAMIC && !generator->is_on_host && !settings.is_quasi())
    lack("the DYNAMIC ordering, which differs from card to card");
  const bool is_pseudo = ordering == CURAND_ORDERING_PSEUDO_DEFAULT ||
                         ordering == CURAND_ORDERING_PSEUDO_LEGACY || ordering == CURAND_ORDERING_PSEUDO_BEST;
  require(settings.is_quasi() ? ordering == CURAND_ORDERING_QUASI_DEFAULT : is_pseudo,
          CURAND_STATUS_OUT_OF_RANGE);
  change(generator, &Settings::ordering, ordering);
}

void set_dimensions(curandGenerator_t generator, unsigned dimensions) {
  require(generator_of(generator).settings.is_quasi(), CURAND_STATUS_TYPE_ERROR);
  require(dimensions != 0 && dimensions <= kNvidiasDimensions, CURAND_STATUS_OUT_OF_RANGE);
  if (dimensions > kMostDimensions) lack(text("more than {} dimensions", kMostDimensions));
  change(generator, &Settings::dimensions, dimensions);
}

void generate_seeds(curandGenerator_t generator) { generator_of(generator).sequence.reset(); }

void generate_bits(curandGenerator_t generator, unsigned* results, size_t count) {
  require(generator_of(generator).settings.type != CURAND_RNG_QUASI_SOBOL64, CURAND_STATUS_TYPE_ERROR);
  generate(generator, results, count, [](Sequence& sequence, auto values) { sequence.bits(values); });
}

void generate_bits(curandGenerator_t generator, unsigned long long* results, size_t count) {
  require(generator_of(generator).settings.type == CURAND_RNG_QUASI_SOBOL64, CURAND_STATUS_TYPE_ERROR);
  generate(generator, results, count, [](Sequence& sequence, auto values) { sequence.bits(values); });
}

void generate_uniform(curandGenerator_t generator, float* results, size_t count) {
  generate(generator, results, count, [](Sequence& sequence, auto values) { sequence.uniform(values); });
}

void generate_uniform(curandGenerator_t generator, double* results, size_t count) {
  generate(generator, results, count, [](Sequence& sequence, auto values) { sequence.uniform(values); });
}

void generate_bell(curandGenerator_t generator, float* results, size_t count, float mean, float deviation,
                   bool is_logarithmic) {
  generate_scaled(generator, results, count, mean, deviation, is_logarithmic);
}

void generate_bell(curandGenerator_t generator, double* results, size_t count, double mean, double deviation,
                   bool is_logarithmic) {
  generate_scaled(generator, results, count, mean, deviation, is_logarithmic);
}

void get_directions(curandDirectionVectors32_t** vectors, curandDirectionVectorSet_t set) {
  give_directions(vectors, set);
}
void get_directions(curandDirectionVectors64_t** vectors, curandDirectionVectorSet_t set) {
  give_directions(vectors, set);
}

}  // namespace softwarp::libs::curand
