#include "report/html/report.h"

#include <algorithm>
#include <map>

#include "sim/device/hierarchy.h"
#include "report/html/figures.h"
#include "report/html/page.h"
#include "report/html/source.h"
#include "report/text/summary.h"
#include "support/text.h"

namespace softwarp::report {
namespace {

using html::escape;

// A browser gives up on much more.
constexpr size_t kMostPerKernel = 10, kMostSections = 300;

// A launch, and the later ones that executed just the same.
struct Section {
  const LaunchProfile* launch = nullptr;
  size_t index = 0, count = 1;
};

bool are_alike(const LaunchProfile& a, const LaunchProfile& b) {
  return a.grid == b.grid && a.block == b.block && a.metrics == b.metrics;
}

std::vector<Section> sections_of(const Profile& profile) {
  std::vector<Section> sections;
  std::map<std::string_view, std::vector<size_t>> by_kernel;
  for (size_t i = 0; i < profile.launches.size(); ++i) {
    const LaunchProfile& launch = profile.launches[i];
    std::vector<size_t>& own = by_kernel[launch.kernel];
    const auto alike = std::ranges::find_if(
        own, [&](size_t section) { return are_alike(*sections[section].launch, launch); });
    if (alike != own.end()) {
      ++sections[*alike].count;
    } else if (own.empty() || (own.size() < kMostPerKernel && sections.size() < kMostSections)) {
      own.push_back(sections.size());
      sections.push_back({&launch, i});
    }
  }
  return sections;
}

std::string time_of(const LaunchProfile& launch) {
  const std::optional<double> time = launch.metrics.find("gpu__time_duration.sum");
  return time ? describe_duration(*time) + (launch.extrapolated.empty() ? "" : " (extrapolated)") : "";
}

std::string overview(const Profile& profile, const std::vector<Section>& sections) {
  if (sections.empty()) return "<p>No launch was profiled.</p>";
  std::string html =
      R"(<div class="wide"><table><tr><th class="n">launch</th><th>kernel</th><th>grid</th><th>block</th><th class="n">times</th>)"
      R"(<th class="n">time</th><th class="n">warp instructions</th><th class="n">occupancy</th><th class="n">findings</th></tr>)";
  size_t left_out = profile.launches.size();
  for (const auto& [launch, index, count] : sections) {
    html += text(
        R"(<tr><td class="n">{0}</td><td><a href="#launch{0}">{1}</a></td><td class="n">{2}</td><td class="n">{3}</td><td class="n">{4}</td>)"
        R"(<td class="n">{8}</td><td class="n">{5}</td><td class="n">{6:.3g}%</td><td class="n">{7}</td></tr>)"
        "\n",
        index, escape(launch->kernel), describe(launch->grid), describe(launch->block), count,
        describe(launch->metrics["smsp__inst_executed.sum"]),
        launch->metrics["sm__maximum_warps_per_active_cycle_pct"], launch->findings.size(), time_of(*launch));
    left_out -= count;
  }
  html += "</table></div>";
  if (left_out != 0)
    html += text(
        R"(<p class="note">{} further launches of these kernels are only in the JSON and CSV forms.</p>)",
        with_commas(left_out));
  for (const auto& [name, count] : profile.library_calls) {
    html +=
        text(R"(<p class="note">Library calls of {}, which the host computed in no simulated time: {}.</p>)",
             escape(name), with_commas(count));
  }
  return html;
}

std::string findings_of(const LaunchProfile& launch, const std::string& prefix) {
  if (launch.findings.empty()) return R"(<p class="note">The counts show nothing to mend.</p>)";
  std::string html = R"(<ul class="findings">)";
  for (const Finding& finding : launch.findings) {
    std::string place = escape(describe(finding.place));
    if (const auto line = std::ranges::find(launch.lines, finding.place, &Line::place);
        line != launch.lines.end())
      place = text(R"(<a href="#{}{}">{}</a>)", prefix, line - launch.lines.begin(), place);
    html += text("<li><b>{} {}.</b><br>{}</li>\n", place, escape(finding.message), escape(finding.remedy));
  }
  return html + "</ul>";
}

std::string section_of(const device::Profile& device, const Section& section, html::SourceListings& sources) {
  const LaunchProfile& launch = *section.launch;
  const std::string prefix = text("launch{}line", section.index);
  std::string html =
      text(R"(<h2 id="launch{0}">{1}</h2><p class="note">Launch {0}{2}, grid {3}, block {4}</p><table>)",
           section.index, escape(launch.kernel),
           section.count == 1 ? "" : text(" and {} like it", section.count - 1), describe(launch.grid),
           describe(launch.block));
  for (const auto& [label, value] : summary_rows(device, launch))
    html += text("<tr><th>{}</th><td>{}</td></tr>\n", escape(label), escape(value));
  html += text("</table><h3>Findings</h3>{}<h3>Source</h3>{}", findings_of(launch, prefix),
               sources.annotate(launch, prefix));
  if (!launch.patterns.empty()) {
    html +=
        R"(<h3>One warp's addresses</h3><p class="note">A blue box is what a lane asks for, under its number; + marks several lanes. )"
        "Orange is fetched but not used. In shared memory, boxes in one column need a wavefront each if they "
        "are served together.</p>";
  }
  for (const Pattern& pattern : launch.patterns) html += html::pattern_figure(device, pattern);
  html += text(R"(<h3>Roofline</h3><div class="row">{}</div>)", html::roofline(device, launch));
  html += text(
      R"(<h3>Occupancy</h3><p class="note">Each curve changes one resource. The dot is this launch.</p><div class="row">{}</div>)",
      html::occupancy_curves(device, launch));
  html += "<details><summary>All metrics</summary><table>";
  for (const auto& [name, value] : launch.metrics)
    html += text(R"(<tr><td>{}</td><td class="n">{}</td><td>{}</td></tr>)", escape(name), describe(value),
                 std::ranges::count(launch.extrapolated, name) != 0 ? "extrapolated" : "");
  return html + "</table></details>\n";
}

}  // namespace

std::string to_html(const Profile& profile) {
  const std::vector<Section> sections = sections_of(profile);
  std::string body = overview(profile, sections);
  body += text(R"(<details><summary>The device</summary><pre class="wide">{}</pre></details>)",
               escape(device::draw_hierarchy(profile.device)));
  html::SourceListings sources;
  for (const Section& section : sections) body += section_of(profile.device, section, sources);
  return html::page(text("softwarp profile on {}", profile.device.name), body);
}

}  // namespace softwarp::report
