#include "report/html/source.h"

#include <algorithm>

#include "report/html/page.h"
#include "support/numbers.h"
#include "support/text.h"

namespace softwarp::report::html {
namespace {

constexpr std::string_view kStallPrefix = "softwarp__stall_cycles_";
constexpr uint32_t kContext = 2;

struct Column {
  std::string_view title;
  double (*figure)(const Metrics&);
  bool has_bar = false;
};

double sum_of(const Metrics& metrics, std::string_view prefix) {
  double sum = 0;
  for (const auto& [name, value] : metrics) sum += name.starts_with(prefix) ? value : 0;
  return sum;
}

// "long scoreboard 80%"
std::string main_stall(const Metrics& metrics) {
  Metrics::Entry most;
  for (const Metrics::Entry& entry : metrics) {
    if (entry.first.starts_with(kStallPrefix) && entry.second > most.second) most = entry;
  }
  if (most.second == 0) return "";
  std::string reason(most.first.substr(kStallPrefix.size(), most.first.rfind('.') - kStallPrefix.size()));
  std::ranges::replace(reason, '_', ' ');
  return text("{} {:.0f}%", escape(reason), 100 * most.second / sum_of(metrics, kStallPrefix));
}

constexpr auto kColumns = std::to_array<Column>({
    {"warp<br>cycles", [](const Metrics& m) { return sum_of(m, kStallPrefix); }, true},
    {"warp<br>instructions", [](const Metrics& m) { return m["smsp__inst_executed.sum"]; }, true},
    {"active<br>lanes",
     [](const Metrics& m) { return m["smsp__thread_inst_executed_per_inst_executed.ratio"]; }},
    {"sectors a<br>request",
     [](const Metrics& m) {
       return ratio(sum_of(m, "l1tex__t_sectors_pipe_lsu_mem_global"),
                    sum_of(m, "l1tex__t_requests_pipe_lsu_mem_global"));
     }},
    {"bank<br>conflicts", [](const Metrics& m) { return sum_of(m, "l1tex__data_bank_conflicts"); }},
});

class Table {
 public:
  explicit Table(const LaunchProfile& launch) : launch_(launch) {
    for (const Column& column : kColumns) {
      double most = 0;
      for (const Line& line : launch.lines) most = std::max(most, column.figure(line.metrics));
      if (most != 0) columns_.emplace_back(&column, most);
    }
  }

  std::string heading(const std::string& file) const {
    std::string html = has_stalls() ? R"(<tr><th class="n">spent mostly on</th>)" : "<tr>";
    for (const auto& [column, most] : columns_) html += text(R"(<th class="n">{}</th>)", column->title);
    return html + text(R"(<th class="n">line</th><th>{}</th></tr>)", escape(file));
  }

  std::string plain(const std::string& number, std::string_view code, std::string_view style = "code") const {
    return text(R"(<tr><td colspan="{}" class="number">{}</td><td class="{}">{}</td></tr>)"
                "\n",
                columns_.size() + (has_stalls() ? 2 : 1), number, style, escape(code));
  }

  std::string counted(const Line& line, std::string_view code, const std::string& anchor) const {
    std::string findings;
    for (const Finding& finding : launch_.findings) {
      if (finding.place == line.place) findings += plain("", "^ " + finding.message, "finding");
    }
    std::string html = text(R"(<tr id="{}"{}>)", anchor, findings.empty() ? "" : R"( class="bad")");
    if (has_stalls()) html += text(R"(<td class="n">{}</td>)", main_stall(line.metrics));
    for (const auto& [column, most] : columns_) {
      const double figure = column->figure(line.metrics);
      html += text(R"(<td class="n bar" style="--share:{:.0f}%">{}</td>)",
                   column->has_bar ? 100 * figure / most : 0, figure == 0 ? "" : describe(figure));
    }
    return html + text(R"(<td class="number">{}</td><td class="code">{}</td></tr>)"
                       "\n{}",
                       line.place.line, escape(code), findings);
  }

 private:
  bool has_stalls() const { return !launch_.bottleneck.empty(); }

  const LaunchProfile& launch_;
  std::vector<std::pair<const Column*, double>> columns_;  // those with a figure, and their largest
};

}  // namespace

std::string SourceListings::annotate(const LaunchProfile& launch, const std::string& prefix) {
  const std::vector<Line>& lines = launch.lines;
  if (lines.empty())
    return R"(<p class="note">Build with <code>nvcc -lineinfo</code> to see each line's counts.</p>)";
  const Table table(launch);
  std::string html = R"(<div class="wide"><table class="source">)";
  size_t shown = 0;  // the last line of this file
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto& [file, number] = lines[i].place;
    const std::vector<std::string>& source = files_.lines_of(file);
    const auto show_until = [&](size_t end) {
      while (shown + 1 < std::min(end, source.size() + 1)) {
        html += table.plain(text("{}", shown + 1), source[shown]);
        ++shown;
      }
    };
    if (i == 0 || file != lines[i - 1].place.file) {
      html += table.heading(source.empty() && lines[i].text.empty() ? file + " (cannot be read)" : file);
      shown = 0;
    }
    if (number > shown + (3 * kContext)) {
      if (shown != 0) html += table.plain("&vellip;", "");
      shown = number - kContext - 1;
    }
    show_until(number);
    html += table.counted(
        lines[i], lines[i].text.empty() && number <= source.size() ? source[number - 1] : lines[i].text,
        text("{}{}", prefix, i));
    shown = number;
    const bool is_last = i + 1 == lines.size() || lines[i + 1].place.file != file;
    show_until(std::min(number + kContext + 1, is_last ? ~0U : lines[i + 1].place.line));
  }
  return html + "</table></div>\n";
}

}  // namespace softwarp::report::html
