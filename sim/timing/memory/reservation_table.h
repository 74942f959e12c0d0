// A resource of fixed bandwidth. SMs take turns at running a little ahead, so its bookings come out of order.
#pragma once

#include <algorithm>
#include <array>

#include "sim/timing/ticks.h"

namespace softwarp::timing {

class ReservationTable {
 public:
  // Books `ticks` of work at `time` or as soon after as there is room, and returns when that work starts.
  Ticks book(Ticks time, float ticks) {
    int64_t number = time / kPeriod;
    if (number >= full_from_ && number < full_until_) number = full_until_;
    const int64_t first = number;
    Ticks start = -1;
    for (;; ++number) {
      Period& period = periods_[number % periods_.size()];
      if (period.number != static_cast<uint32_t>(number)) period = {static_cast<uint32_t>(number), 0};
      if (start < 0 && period.booked < kPeriod)
        start = (number * kPeriod) + static_cast<Ticks>(period.booked);
      const float taken = std::min(ticks, kPeriod - period.booked);
      ticks -= taken;
      period.booked = ticks > 0 ? kPeriod : period.booked + taken;
      if (ticks <= 0 && start >= 0) break;
    }
    if (number > first && number > full_until_) {
      if (first > full_until_ || first < full_from_) full_from_ = first;
      full_until_ = number;
    }
    return std::max(time, start);
  }

 private:
  static constexpr Ticks kPeriod = 32 * kCycle;

  struct Period {
    uint32_t number = 0;
    float booked = 0;
  };

  std::array<Period, 512> periods_{};
  int64_t full_from_ = 0, full_until_ = 0;  // a stretch that need not be searched
};

}  // namespace softwarp::timing
