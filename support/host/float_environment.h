// The host's floating-point modes.
#pragma once

#include <xmmintrin.h>

#include <cfenv>

namespace softwarp {

// IEEE defaults for as long as it lives. The host program may have changed the rounding mode, or been built
// with -ffast-math, which flushes subnormals; threads inherit both.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

// Changes the default rounding mode to an FE_* one for as long as it lives.
template <int kMode>
class RoundingMode {
 public:
  // Not fesetround, which would also set the slow x87 unit's.
  RoundingMode() { _mm_setcsr(saved_ | kMode << 3); }
  ~RoundingMode() { _mm_setcsr(saved_); }
  RoundingMode(const RoundingMode&) = delete;
  RoundingMode& operator=(const RoundingMode&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
};

}  // namespace softwarp
