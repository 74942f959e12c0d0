#include "report/import/measurements.h"

#include <algorithm>
#include <map>

#include "report/import/figures.h"
#include "report/import/tables.h"
#include "support/io.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

using Names = std::initializer_list<std::string_view>;

// A table's header, and the row of units that may follow it.
class Columns {
 public:
  // nsys writes "Avg (ns)".
  explicit Columns(Row titles) : titles_(std::move(titles)), units_(titles_.size()) {
    for (size_t i = 0; i < titles_.size(); ++i) {
      const size_t open = titles_[i].rfind(" (");
      if (open == std::string::npos || !titles_[i].ends_with(')')) continue;
      units_[i] = titles_[i].substr(open + 2, titles_[i].size() - open - 3);
      titles_[i].resize(open);
      is_from_nsys_ = true;
    }
  }

  // nsys's other tables count "Num Calls" or "Count", or have no "Name".
  bool has_kernels() const {
    return has({"Kernel Name", "Kernel"}) ? titles_.size() > 1
                                          : has({"Name"}) && (has({"Instances", "Calls"}) ||
                                                              (has({"Duration"}) && has({"Grid X", "GrdX"})));
  }
  bool has(Names names) const { return find(names) < titles_.size(); }
  size_t size() const { return titles_.size(); }
  std::string_view cell(const Row& row, Names names) const {
    return find(names) < row.size() && has(names) ? row[find(names)] : std::string_view();
  }
  std::string_view kernel(const Row& row) const { return cell(row, {"Kernel Name", "Kernel", "Name"}); }

  void take_units(const Row& row) {
    for (size_t i = 0; i < std::min(row.size(), units_.size()); ++i)
      units_[i] = row[i].empty() ? units_[i] : row[i];
  }
  Digits digits(std::string_view unit) const {
    return (is_from_nsys_ ? lower_case(unit) == "ns" : has({"Kernel Name"})) ? Digits::Grouped
                                                                             : Digits::Plain;
  }
  Figure figure(const Row& row, size_t index) const {
    return {titles_[index], units_[index], row[index], digits(units_[index])};
  }

 private:
  size_t find(Names names) const {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find_if(titles_, [&](const std::string& title) {
        return std::ranges::equal(title, name, [](char a, char b) { return (a | 0x20) == (b | 0x20); });
      });
      if (found != titles_.end()) return found - titles_.begin();
    }
    return titles_.size();
  }

  Row titles_, units_;
  bool is_from_nsys_ = false;
};

// "(512, 1, 1)"
void add_size(Metrics& metrics, std::string_view name, std::string_view sides) {
  if (!sides.starts_with('(') || metrics.find(name)) return;
  double count = 1;
  for (const std::string_view side : split(sides.substr(1, sides.find(')') - 1), ','))
    count *= parse_real(trim(side)).value_or(1);
  metrics.add(name, count);
}

class Reader {
 public:
  void read(std::string_view line, std::string_view next) {
    if (line.starts_with("==") || begin_csv_table(line)) return;
    if (is_ruler(line)) {
      ruler_ = line;
    } else if (trim(line).empty() && delimiter_ == 0) {
      ruler_ = {};
      columns_.reset();
    } else if (const Columns columns(is_ruler(next) ? cells_under(next, line) : Row());
               columns.has_kernels()) {
      begin_table(columns, 0);
    } else if (line.find(", Stream ") != std::string_view::npos ||
               line.find(", Invocations ") != std::string_view::npos) {
      begin_text_report(trim(line));
    } else if (columns_) {
      add_row(*columns_, delimiter_ == 0 ? cells_under(ruler_, line) : csv_cells(line, delimiter_));
    } else if (is_in_text_report_ && !ruler_.empty()) {
      const Row cells = cells_under(ruler_, line);
      if (cells.size() >= 3) add_figure(measurements_.back().metrics, {cells[0], cells[1], cells.back()});
    } else {
      add_nvprof_summary(trim(line));
    }
  }

  std::vector<Measurement> finish() && { return std::move(measurements_); }

 private:
  bool begin_csv_table(std::string_view line) {
    for (const char delimiter : {',', ';', '\t'}) {
      const Columns columns(csv_cells(line, delimiter));
      const bool has_names = columns.has({"Name", "Operation"}) && columns.size() > 2;
      if (!columns.has_kernels() && !has_names) continue;
      begin_table(columns, delimiter);
      if (!columns.has_kernels()) columns_.reset();
      return true;
    }
    return false;
  }

  void begin_table(const Columns& columns, char delimiter) {
    columns_ = columns;
    delimiter_ = delimiter;
    by_identity_.clear();
    is_in_text_report_ = false;
  }

  void add_row(Columns& columns, const Row& row) {
    const std::string_view kernel = columns.kernel(row);
    if (kernel.empty() && by_identity_.empty() && 2 * row.size() > columns.size()) columns.take_units(row);
    if (kernel.empty() || kernel.starts_with('[') ||
        upper_case(columns.cell(row, {"Type"})).starts_with("API"))
      return;

    // With a row for each metric, a launch has several.
    const bool is_long = columns.has({"Metric Name"});
    const std::string identity =
        is_long ? text("{} {} {} {} {}", columns.cell(row, {"Process ID"}), columns.cell(row, {"ID"}), kernel,
                       columns.cell(row, {"Grid Size"}), columns.cell(row, {"Block Size"}))
                : text("{}", measurements_.size());
    const auto [entry, is_new] = by_identity_.try_emplace(identity, measurements_.size());
    if (is_new)
      measurements_.push_back({demangle(std::string(kernel.substr(
                                   0, kernel.starts_with("_Z") ? kernel.find(' ') : kernel.size()))),
                               columns.has({"Invocations", "Instances", "Calls"})});
    Metrics& metrics = measurements_[entry->second].metrics;
    add_size(metrics, "launch__grid_size", columns.cell(row, {"Grid Size"}));
    add_size(metrics, "launch__block_size", columns.cell(row, {"Block Size"}));
    if (is_long) {
      add_figure(metrics, {columns.cell(row, {"Metric Name"}), columns.cell(row, {"Metric Unit"}),
                           columns.cell(row, {"Metric Value", "Average", "Avg"}), columns.digits("")});
      return;
    }
    for (size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
      Figure figure = columns.figure(row, i);
      if (const std::string name = lower_case(figure.name); name == "avg" || name == "average")
        figure.name = "Duration";
      add_figure(metrics, figure);
    }
  }

  // "name (1, 1, 1)x(32, 1, 1), Context 1, Stream 7", or with a date in place of the sizes.
  void begin_text_report(std::string_view line) {
    std::string_view name = line.substr(0, std::min(line.rfind(", Context "), line.rfind(", Device ")));
    Metrics metrics;
    if (const size_t between = name.rfind(")x("); between != std::string_view::npos) {
      const size_t start = name.rfind('(', between);
      add_size(metrics, "launch__grid_size", name.substr(std::min(start, between)));
      add_size(metrics, "launch__block_size", name.substr(between + 2));
      name = name.substr(0, start);
    } else {
      name = name.substr(0, name.rfind(", 20"));
    }
    measurements_.push_back(
        {demangle(std::string(trim(name))), line.find(", Invocations ") != std::string_view::npos, metrics});
    is_in_text_report_ = true;
    columns_.reset();
  }

  // "GPU activities:  43.97%  2.67ms  101  26.4us  25.9us  27.1us  name", whose label only the first row has.
  void add_nvprof_summary(std::string_view line) {
    constexpr std::string_view kLabel = "GPU activities:";
    if (line.starts_with(kLabel))
      line.remove_prefix(kLabel.size());
    else if (!is_in_activities_)
      return;
    std::array<std::string_view, 6> fields;
    for (std::string_view& field : fields) {
      line = trim(line);
      field = line.substr(0, line.find(' '));
      line.remove_prefix(field.size());
    }
    is_in_activities_ = fields[0].ends_with('%');
    if (!is_in_activities_ || trim(line).starts_with('[')) return;
    add_figure(measurements_.emplace_back(Measurement{demangle(std::string(trim(line))), true}).metrics,
               {"Duration", "", fields[3], Digits::Plain});
  }

  std::optional<Columns> columns_;
  char delimiter_ = 0;  // none for a text table
  std::string_view ruler_;
  bool is_in_text_report_ = false, is_in_activities_ = false;
  std::map<std::string, size_t> by_identity_;
  std::vector<Measurement> measurements_;
};

}  // namespace

std::vector<Measurement> read_measurements(std::string_view contents, const std::string& origin) {
  Reader reader;
  const std::string plain = replace_all(contents, "\u00A0", " ");  // as spreadsheets and web pages leave them
  const std::vector<std::string_view> lines = split(plain, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    try {
      reader.read(lines[i], i + 1 < lines.size() ? lines[i + 1] : "");
    } catch (const InputError& error) {
      throw InputError(text("{}:{}: {}", origin, i + 1, error.what()));
    }
  }
  std::vector<Measurement> measurements = std::move(reader).finish();
  std::erase_if(measurements,
                [](const Measurement& each) { return each.metrics.begin() == each.metrics.end(); });
  if (!measurements.empty()) return measurements;
  const bool is_binary = contents.find('\0') != std::string_view::npos;
  throw InputError(text(
      "{} is not a profile: it has no kernel's figures in a form that ncu, nsys, nvprof or softwarp writes{}",
      origin,
      is_binary ? "; export a report with `ncu --import FILE --csv` or `nsys stats --format csv FILE`, or a "
                  "workbook as CSV"
                : ""));
}

}  // namespace softwarp::report
