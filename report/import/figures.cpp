#include "report/import/figures.h"

#include <algorithm>
#include <cmath>

#include "support/io.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

struct Alias {
  std::string_view theirs, ours;
  double factor = 1;
};

constexpr auto kAliases = std::to_array<Alias>({
    // Nsight Compute's labels
    {"Duration", kDuration},
    {"Elapsed Cycles", "sm__cycles_elapsed.max"},
    {"SM Frequency", kClockMetric},
    {"DRAM Throughput", "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"L2 Cache Throughput", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"},
    {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"},
    {"Executed Ipc Active", "sm__inst_executed.avg.per_cycle_active"},
    {"Executed Instructions", "smsp__inst_executed.sum"},
    {"Avg. Active Threads Per Warp", "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
    {"Block Size", "launch__block_size"},
    {"Grid Size", "launch__grid_size"},
    {"Registers Per Thread", "launch__registers_per_thread"},
    {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},
    {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
    {"Waves Per SM", "launch__waves_per_multiprocessor"},
    // Its other and older names
    {"gpu__time_duration", kDuration},
    {"gpc__cycles_elapsed.max", "sm__cycles_elapsed.max"},
    {"gpc__cycles_elapsed.avg.per_second", kClockMetric},
    {"gpc__frequency", kClockMetric},
    {"gpc__elapsed_cycles_max", "sm__cycles_elapsed.max"},
    {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
     "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"sm__inst_executed.sum", "smsp__inst_executed.sum"},
    {"smsp__inst_executed_sum", "smsp__inst_executed.sum"},
    {"smsp__inst_executed_op_global_ld.sum", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
    {"smsp__inst_executed_op_global_st.sum", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {"smsp__branch_targets_threads_divergent", "smsp__branch_targets_threads_divergent.sum"},
    {"smsp__branch_targets_threads_uniform", "smsp__branch_targets_threads_uniform.sum"},
    {"dram__read_bytes", "dram__bytes_read.sum"},
    {"dram__write_bytes", "dram__bytes_write.sum"},
    {"dram__sectors_read.sum", "dram__bytes_read.sum", 32},
    {"dram__sectors_write.sum", "dram__bytes_write.sum", 32},
    // nvprof's
    {"inst_executed", "smsp__inst_executed.sum"},
    {"ipc", "sm__inst_executed.avg.per_cycle_active"},
    {"achieved_occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active", 100},
    {"branch_efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct"},
    {"inst_executed_global_loads", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
    {"inst_executed_global_stores", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {"gld_transactions", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {"gst_transactions", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
    {"gld_efficiency", "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"},
    {"gst_efficiency", "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct"},
    {"shared_load_transactions", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"},
    {"shared_store_transactions", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum"},
    {"dram_read_transactions", "dram__bytes_read.sum", 32},
    {"dram_write_transactions", "dram__bytes_write.sum", 32},
    {"flop_count_sp", "softwarp__flop_fp32.sum"},
    {"flop_count_dp", "softwarp__flop_fp64.sum"},
});

std::optional<double> nanoseconds_in(std::string_view unit) {
  for (const auto& [prefix, size] :
       {std::pair("n", 1.0), {"u", 1e3}, {"\xC2\xB5", 1e3}, {"\xCE\xBC", 1e3}, {"m", 1e6}, {"", 1e9}}) {
    if (unit == text("{}s", prefix) || unit == text("{}second", prefix)) return size;
  }
  return std::nullopt;
}

// Of "kbyte", "mib", "ghz" and their like.
double multiple_in(std::string_view unit) {
  const size_t prefix = std::string_view("kmgt").find(unit.empty() ? ' ' : unit[0]);
  if (prefix == std::string_view::npos) return 1;
  const std::string_view base = unit.substr(1);
  if (base.starts_with("ib")) return std::pow(1024, prefix + 1);
  const bool is_unit = std::ranges::count(split("b byte bytes hz cycle cycles inst sector", ' '), base) != 0;
  return is_unit ? std::pow(1000, prefix + 1) : 1;
}

// To nanoseconds, bytes, hertz or things a second.
double factor_of(std::string_view unit) {
  if (const auto nanoseconds = nanoseconds_in(unit)) return *nanoseconds;
  const size_t slash = unit.find('/');
  const double rate =
      slash == std::string_view::npos ? 1 : 1e9 / nanoseconds_in(unit.substr(slash + 1)).value_or(1e9);
  return rate * multiple_in(unit.substr(0, slash));
}

}  // namespace

std::optional<double> read_number(std::string_view value, Digits digits) {
  std::string number(value);
  std::erase_if(number, [](char c) { return c == ' ' || c == '\'' || static_cast<unsigned char>(c) > 0x7f; });
  const size_t first = number.find_first_of(".,");
  const size_t last = number.find_last_of(".,");
  bool has_decimals = last != std::string::npos && (first == last || number[first] != number[last]);
  if (has_decimals && first == last && digits == Digits::Grouped)
    has_decimals = number.size() - last != 4 || last == 0 || last > 3 || number[0] == '0';
  if (has_decimals) number[last] = '\n';
  std::erase_if(number, [](char c) { return c == '.' || c == ','; });
  std::ranges::replace(number, '\n', '.');
  const std::optional<double> result = parse_real(number);
  return result && std::isfinite(*result) ? result : std::nullopt;
}

void add_figure(Metrics& metrics, const Figure& figure) {
  const size_t end = figure.value.find_last_of("0123456789") + 1;
  const std::optional<double> number = read_number(figure.value.substr(0, end), figure.digits);
  if (!number) return;
  const std::string unit =
      lower_case(end == figure.value.size() ? figure.unit : trim(figure.value.substr(end)));
  const std::string name = lower_case(figure.name);
  const auto* known =
      std::ranges::find(kAliases, name, [](const Alias& each) { return lower_case(each.theirs); });
  Alias alias = known != kAliases.end() ? *known : Alias{name, name};
  if (name == "memory throughput" && unit != "%") alias.ours = "dram__bytes.sum.per_second";
  if (alias.ours == kDuration && !nanoseconds_in(unit))
    throw InputError(text("the time {} has {}", figure.value,
                          unit.empty() ? "no unit" : text("the unknown unit '{}'", unit)));
  if (!metrics.find(alias.ours)) metrics.add(alias.ours, *number * factor_of(unit) * alias.factor);
}

}  // namespace softwarp::report
