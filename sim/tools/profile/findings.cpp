#include "sim/tools/profile/findings.h"

#include <map>
#include <utility>

#include "sim/device/hierarchy.h"
#include "support/bits.h"
#include "support/numbers.h"
#include "support/text.h"

namespace softwarp::profiler {
namespace {

constexpr Table<RequestKind, std::string_view, 4> kVerbs = {{"reads", "writes", "updates", "updates"}};

std::string per_request(uint64_t count, const Traffic& traffic) {
  return text("{:.3g}", ratio(count, traffic.requests));
}

// The distance from each lane's address to the next one's, if most have the same.
std::optional<int64_t> stride_of(const device::WarpAccess& access) {
  std::map<int64_t, int> votes;
  int pairs = 0;
  for (const unsigned lane : SetBits(access.lanes & access.lanes >> 1)) {
    ++votes[static_cast<int64_t>(access.addresses[lane + 1] - access.addresses[lane])];
    ++pairs;
  }
  for (const auto& [stride, count] : votes) {
    if (4 * count >= 3 * pairs) return stride;
  }
  return std::nullopt;
}

std::string coalescing_remedy(const device::WarpAccess& access, int64_t sector_bytes) {
  const std::optional<int64_t> stride = stride_of(access);
  if (!stride)
    return "Its threads' addresses are scattered. Sort or group the data so that neighbouring threads use "
           "neighbouring elements.";
  if (std::cmp_less_equal(std::abs(*stride), access.size))
    return "A warp spans several short rows. Make the block wider in x, so that each row fills whole "
           "sectors.";
  return text("Neighbouring threads are {} bytes apart. {}", std::abs(*stride),
              std::abs(*stride) <= sector_bytes
                  ? "Keep each field in an array of its own, or move a thread's elements with one vector "
                    "access such as a float4."
                  : "Let threadIdx.x run along the dimension that is contiguous in memory; if the "
                    "computation needs the other order, turn the tile in shared memory.");
}

std::string matrix_remedy(Memory memory) {
  if (memory == Memory::Global)
    return "A fragment takes only a little of each row. Copy wider tiles to shared memory, and load "
           "fragments from there.";
  return "Eight rows of a matrix move together, and these start in the same banks. Pad each row by 16 bytes, "
         "or XOR the number of each 16 bytes with that of its row.";
}

// Whether one instruction's traffic is worth a finding. A sector too many, as from misalignment, is not.
bool is_wasteful(Memory memory, RequestKind access, const Traffic& traffic) {
  if (traffic.requests == 0) return false;
  const uint64_t excess = traffic.steps - traffic.ideal_steps;
  switch (memory) {
    case Memory::Global:
      if (is_atomic(access)) return traffic.bytes >= 4 * traffic.distinct_bytes;
      return excess >= 2 * traffic.requests && 2 * excess >= traffic.ideal_steps;
    case Memory::Local: return true;
    default: return 2 * excess >= traffic.ideal_steps;
  }
}

class Finder {
 public:
  Finder(const ir::Kernel& kernel, const LaunchCounts& counts, const LaunchFacts& facts,
         const device::Profile& device)
      : kernel_(kernel), counts_(counts), facts_(facts), device_(device), terms_(device::terms_of(device)) {}

  std::vector<Finding> run() {
    find_wasteful_accesses();
    find_divergence();
    find_slow_doubles();
    find_camping();
    find_idle_hardware();
    std::ranges::stable_sort(weighed_, std::greater(), &std::pair<double, Finding>::first);
    std::vector<Finding> findings;
    findings.reserve(weighed_.size());
    for (auto& [weight, finding] : weighed_) findings.push_back(std::move(finding));
    return findings;
  }

 private:
  // `weight` is roughly how many warp instructions' worth of work is lost.
  void add(double weight, Finding finding) { weighed_.emplace_back(weight, std::move(finding)); }
  double instructions() const { return static_cast<double>(counts_.total.warp_instructions); }

  void find_wasteful_accesses() {
    struct Group {
      Traffic traffic;
      device::WarpAccess example;
      bool moves_matrices;
    };
    std::map<std::tuple<SourcePosition, Memory, RequestKind>, Group> groups;
    for (const InstructionCounts& each : counts_.instructions) {
      if (!each.example) continue;
      const auto& example = *each.example;
      for (const Memory memory : kMemories) {
        for (const RequestKind access : kAccesses) {
          const Traffic& traffic = each.counts.traffic[memory][access];
          if (!is_wasteful(memory, access, traffic)) continue;
          groups
              .try_emplace({place_of(kernel_, *each.instruction), memory, access},
                           Group{{}, example.access, ir::needs_whole_warp(each.instruction->opcode)})
              .first->second.traffic += traffic;
        }
      }
    }
    for (const auto& [key, group] : groups) {
      const auto& [place, memory, access] = key;
      const Traffic& traffic = group.traffic;
      uint64_t lost = traffic.steps - traffic.ideal_steps;
      if (memory == Memory::Local) lost = traffic.requests;
      if (memory == Memory::Global && is_atomic(access))
        lost = (traffic.bytes - traffic.distinct_bytes) / group.example.size;
      // A little local memory is how printf gets its arguments.
      if (memory == Memory::Local && static_cast<double>(lost) < instructions() / 100) continue;
      Finding finding = describe(memory, access, traffic, group.example);
      finding.place = place;
      if (group.moves_matrices) finding.remedy = matrix_remedy(memory);
      add(static_cast<double>(lost), std::move(finding));
    }
  }

  Finding describe(Memory memory, RequestKind access, const Traffic& traffic,
                   const device::WarpAccess& example) const {
    const std::string_view verb = kVerbs[access];
    const std::string steps = per_request(traffic.steps, traffic);
    const std::string ideal = per_request(traffic.ideal_steps, traffic);
    const bool is_atomic = profiler::is_atomic(access);
    if (memory == Memory::Global && is_atomic) {
      return {"atomic-contention",
              text("has {:.3g} threads of a warp update each global address in turn",
                   ratio(traffic.bytes, traffic.distinct_bytes)),
              "Combine their values first, with shuffles or in shared memory, and let one thread update "
              "global memory."};
    }
    if (memory == Memory::Global) {
      return {"uncoalesced",
              text("{} {} {} a request where {} would do", verb, steps,
                   device_.sector_bytes < device_.line_bytes ? "sectors" : "cache lines", ideal),
              coalescing_remedy(example, device_.sector_bytes)};
    }
    if (memory == Memory::Shared) {
      return {"bank-conflict",
              text("{} {} with a {:.3g}-way bank conflict: {} wavefronts a request where {} would do", verb,
                   terms_.shared_memory, ratio(traffic.steps, traffic.ideal_steps), steps, ideal),
              is_atomic ? "Threads that update one word, or one bank, take turns. Give groups of threads "
                          "copies of their own, or combine values first."
                        : text("Threads need different words of one of the {} banks. Pad each row by one "
                               "element, or XOR the column with the row.",
                               device_.shared_banks)};
    }
    if (memory == Memory::Constant) {
      return {"constant-divergence",
              text("reads {} addresses of constant memory a request, one after another", steps),
              "Constant memory is fast only if a warp's threads read the same address. Keep this table in "
              "shared or global memory."};
    }
    return {"local-memory", text("{} local memory, in {} requests", verb, with_commas(traffic.requests)),
            "An array whose index is not known at compile time cannot stay in registers. Unroll the loops "
            "that index it, or move it to shared memory."};
  }

  // Only where it leaves many lanes idle: the branch at the edge of a grid does no harm.
  void find_divergence() {
    const Counts& total = counts_.total;
    const double possible =
        ratio(facts_.resources.threads, divide_up(facts_.resources.threads, device_.warp_size));
    const double active = ratio(total.thread_instructions, total.warp_instructions);
    if (active > 0.85 * possible) return;
    std::map<SourcePosition, Counts> lines;
    for (const InstructionCounts& each : counts_.instructions) {
      if (each.counts.divergent_branches != 0) lines[place_of(kernel_, *each.instruction)] += each.counts;
    }
    for (const auto& [place, counts] : lines) {
      const double share = ratio(counts.divergent_branches, total.divergent_branches);
      if (share < 0.1) continue;
      add(share * instructions() * (1 - (active / possible)),
          {"divergence",
           text("splits its warp in {:.3g}% of its {} branches, and the kernel averages {:.1f} active lanes "
                "of {}",
                100 * ratio(counts.divergent_branches, counts.branches), with_commas(counts.branches), active,
                device_.warp_size),
           "Each side runs while the other's lanes idle. Arrange the work so that neighbouring threads take "
           "the same path and loop equally often.",
           place});
    }
  }

  void find_slow_doubles() {
    const double slowdown = ratio(device_.cores, device_.fp64_cores);
    const double cost = static_cast<double>(counts_.total.mix[Family::Fp64]) * slowdown;
    if (slowdown < 8 || cost < instructions() / 2 || cost == 0) return;
    const auto busiest =
        std::ranges::max_element(counts_.instructions, {},
                                 [](const InstructionCounts& each) { return each.counts.mix[Family::Fp64]; });
    add(cost, {"slow-fp64",
               text("computes in double precision, which {} does at 1/{:.0f} of its single-precision rate",
                    device_.name, slowdown),
               "If floats are enough, look for a literal without its f, such as 0.5, or a call such as sqrt "
               "for sqrtf.",
               place_of(kernel_, *busiest->instruction)});
  }

  void find_camping() {
    constexpr uint64_t kFewSectors = 256;
    std::map<SourcePosition, double> shares;
    for (const InstructionCounts& each : counts_.instructions) {
      if (each.opening_sectors.empty() || std::ranges::max(each.opening_sectors) < kFewSectors) continue;
      const double imbalance = imbalance_of(each.opening_sectors);
      const double share = ratio(imbalance, device_.memory_channels);
      if (imbalance >= 1.75 && share > 0.4) shares.emplace(place_of(kernel_, *each.instruction), share);
    }
    for (const auto& [place, share] : shares) {
      add(0, {"partition-camping",
              text("sends {:.0f}% of the resident blocks' first requests to one of {} memory channels, if "
                   "those take turns every {} bytes",
                   100 * share, device_.memory_channels, device_.channel_bytes),
              "Pad the rows, or order the blocks diagonally. Cards that hash their addresses, as recent ones "
              "do, suffer much less.",
              place});
    }
  }

  void find_idle_hardware() {
    const int64_t threads = facts_.resources.threads;
    const int64_t lanes = round_up(threads, device_.warp_size);
    if (ratio(threads, lanes) < 0.9) {
      add(instructions() * (1 - ratio(threads, lanes)),
          {"partial-warp",
           text("a {} of {} leaves {} of its {} lanes empty", terms_.block, threads, lanes - threads, lanes),
           text("Make its size a multiple of {}.", device_.warp_size)});
    }
    if (std::cmp_less(facts_.blocks, device_.sms)) {
      add(0, {"small-grid",
              text("the grid gives work to only {} of the {} {}s", facts_.blocks, device_.sms, terms_.sm),
              "Use more and smaller blocks, or run other work beside this in another stream."});
    }
    const device::Occupancy occupancy = device::occupancy_of(device_, facts_.resources);
    if (occupancy.fraction >= 0.5 ||
        std::cmp_less_equal(facts_.blocks, occupancy.blocks_per_sm * device_.sms))
      return;
    constexpr std::array<std::string_view, 4> kRemedies = {
        "Choose a block size that divides what one of them holds.", "Make the blocks larger.",
        "Use fewer registers, for example through __launch_bounds__, unless each thread has enough "
        "independent work.",
        "Use less of it in each block, or make the blocks larger."};
    const bool is_guess =
        occupancy.limiter == device::Occupancy::kRegisters && facts_.registers_are_estimated;
    add(instructions() * (0.5 - occupancy.fraction),
        {"low-occupancy",
         text("occupancy is {:.3g}%, limited by each {}'s {}{}", 100 * occupancy.fraction, terms_.sm,
              device::Occupancy::kResourceNames[occupancy.limiter], is_guess ? " (by an estimate)" : ""),
         std::string(kRemedies[occupancy.limiter])});
  }

  const ir::Kernel& kernel_;
  const LaunchCounts& counts_;
  const LaunchFacts& facts_;
  const device::Profile& device_;
  const device::Terms& terms_;
  std::vector<std::pair<double, Finding>> weighed_;
};

}  // namespace

SourcePosition place_of(const ir::Kernel& kernel, const ir::Instruction& instruction) {
  const ir::SourceLocation& location = instruction.location;
  return location.source_line == 0 ? SourcePosition{"", location.line}
                                   : SourcePosition{kernel.files[location.source_file], location.source_line};
}

std::vector<Finding> find_problems(const ir::Kernel& kernel, const LaunchCounts& counts,
                                   const LaunchFacts& facts, const device::Profile& device) {
  return Finder(kernel, counts, facts, device).run();
}

}  // namespace softwarp::profiler
