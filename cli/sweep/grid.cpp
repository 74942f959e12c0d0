#include "cli/sweep/grid.h"

#include <algorithm>
#include <set>
#include <utility>

#include "report/model/sweep.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::cli {
namespace {

constexpr Limit kPoints{100'000, "points"};

// "1..8", "0..100+25" or "32..1024x2". False if it is something else, such as a path.
bool add_range(std::string_view written, std::vector<std::string>& values) {
  const size_t dots = written.find("..");
  const std::optional<int64_t> first = parse_integer(written.substr(0, dots));
  if (dots == std::string_view::npos || !first) return false;
  const std::string_view rest = written.substr(dots + 2);
  const size_t sign = rest.find_last_of("+x");
  const std::optional<int64_t> last = parse_integer(rest.substr(0, sign));
  const int64_t step = sign == std::string_view::npos ? 1 : parse_integer(rest.substr(sign + 1)).value_or(0);
  const bool multiplies = sign != std::string_view::npos && rest[sign] == 'x';
  if (!last || *last < *first || step < (multiplies ? 2 : 1) || (multiplies && *first < 1))
    throw InputError(text("'{}' is no range; write 1..8, 0..100+25 or 32..1024x2", written));
  for (__int128_t value = *first; value <= *last; value = multiplies ? value * step : value + step) {
    values.push_back(text("{}", static_cast<int64_t>(value)));
    kPoints.check(values.size(), "the sweep");
  }
  return true;
}

std::vector<std::string> values_in(std::string_view list, std::string_view where) {
  std::vector<std::string> values;
  for (const std::string_view item : split(list, ',')) {
    if (trim(item).empty()) throw InputError(text("{}: a value is missing", where));
    if (!add_range(trim(item), values)) values.emplace_back(trim(item));
  }
  std::set<std::string> seen;
  std::erase_if(values, [&](const std::string& value) { return !seen.insert(value).second; });
  return values;
}

}  // namespace

Grid::Grid(const SweepOptions& options) : command_(options.profile.command) {
  const char* usual = std::getenv("SOFTWARP_DEVICE");
  axes_.push_back({"device", options.devices.empty() ? Values{usual ? usual : ""}
                                                     : values_in(join(options.devices, ","), "--device")});
  for (const std::string& name : axes_[0].values) {
    if (!name.empty()) device::load_profile(name);  // to refuse a mistyped one
  }
  for (const std::string& setting : options.settings) add_axis("--set", setting);
  for (const std::string& variable : options.variables) {
    add_axis("--vary", variable);
    axes_.back().is_variable = true;
    const std::string mark = text("{{{}}}", axes_.back().name);
    if (join(command_, " ").find(mark) == std::string::npos)
      throw InputError(text("--vary {}: write {} where the program is to get the value", variable, mark));
  }
  uint64_t count = 1;
  for (const Axis& axis : axes_) kPoints.check(count *= axis.values.size(), "the sweep");
}

void Grid::add_axis(std::string_view option, const std::string& assignment) {
  const std::string where = text("{} {}", option, assignment);
  const size_t equals = assignment.find('=');
  const std::string name(trim(std::string_view(assignment).substr(0, equals)));
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (equals == std::string::npos || name.empty() || !std::ranges::all_of(name, is_plain))
    throw InputError(text("{}: expected a name and its values, as in N=1,2,4", where));
  if (report::is_fixed_column(name) || std::ranges::count(axes_, name, &Axis::name) != 0)
    throw InputError(text("{}: the results have a column called {} already", where, name));
  axes_.push_back({name, values_in(std::string_view(assignment).substr(equals + 1), where)});
}

std::vector<std::string> Grid::axis_names() const {
  std::vector<std::string> names(axes_.size());
  std::ranges::transform(axes_, names.begin(), &Axis::name);
  return names;
}

size_t Grid::axis_to_plot(const std::string& name) const {
  for (size_t axis = axes_.size(); axis-- != 0;) {
    if (name.empty() ? axes_[axis].values.size() > 1 : axes_[axis].name == name) return axis;
  }
  if (name.empty()) return 0;
  throw InputError(text("--x {}: the sweep's axes are {}", name, join(axis_names(), ", ")));
}

std::vector<Grid::Values> Grid::points() const {
  std::vector<Values> points(1);
  for (const Axis& axis : axes_) {
    for (const Values& start : std::exchange(points, {})) {
      for (const std::string& value : axis.values) points.emplace_back(start).push_back(value);
    }
  }
  return points;
}

std::vector<std::string> Grid::overrides_at(const Values& point) const {
  std::vector<std::string> overrides;
  for (size_t axis = 1; axis < axes_.size(); ++axis) {
    if (!axes_[axis].is_variable) overrides.push_back(text("{}={}", axes_[axis].name, point[axis]));
  }
  return overrides;
}

std::vector<std::string> Grid::command_at(const Values& point) const {
  std::vector<std::string> command = command_;
  for (size_t axis = 1; axis < axes_.size(); ++axis) {
    if (!axes_[axis].is_variable) continue;
    for (std::string& word : command) word = replace_all(word, text("{{{}}}", axes_[axis].name), point[axis]);
  }
  return command;
}

}  // namespace softwarp::cli
