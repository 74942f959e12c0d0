#include "report/text/changes.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "support/text.h"

namespace softwarp::report {
namespace {

using Pair = std::pair<const LaunchProfile*, const LaunchProfile*>;

std::vector<Pair> pair_launches(const ProgramProfile& before, const ProgramProfile& after) {
  std::map<std::string, std::deque<const LaunchProfile*>> by_kernel;
  std::set<const LaunchProfile*> unpaired;
  for (const LaunchProfile& launch : after.launches) {
    by_kernel[launch.kernel].push_back(&launch);
    unpaired.insert(&launch);
  }
  std::vector<Pair> pairs;
  std::set<std::string> old_kernels;
  for (const LaunchProfile& launch : before.launches) {
    old_kernels.insert(launch.kernel);
    Pair& pair = pairs.emplace_back(&launch, nullptr);
    const auto found = by_kernel.find(launch.kernel);
    if (found == by_kernel.end() || found->second.empty()) continue;
    pair.second = found->second.front();
    found->second.pop_front();
    unpaired.erase(pair.second);
  }
  size_t next = 0;
  const size_t old_count = pairs.size();
  for (const LaunchProfile* launch : unpaired) {
    while (next < old_count && (pairs[next].second || by_kernel.contains(pairs[next].first->kernel))) ++next;
    if (next < old_count && !old_kernels.contains(launch->kernel)) {
      pairs[next].second = launch;
    } else {
      pairs.emplace_back(nullptr, launch);
    }
  }
  return pairs;
}

std::string row(std::string_view name, std::string_view before, std::string_view after,
                std::string_view change = "") {
  return text("  {:<74}{:>15} -> {:<15}{}\n", name, before, after, change);
}

std::string metric_changes(const Metrics& before, const Metrics& after) {
  std::string rows;
  for (const auto& [name, old] : before) {
    const std::optional<double> now = after.find(name);
    if (!now) {
      rows += row(name, describe(old), "none");
    } else if (*now != old) {
      rows += row(name, describe(old), describe(*now),
                  old == 0 ? "" : text("{:+.1f}%", 100 * (*now - old) / old));
    }
  }
  for (const auto& [name, now] : after) {
    if (!before.find(name)) rows += row(name, "none", describe(now));
  }
  return rows;
}

// Edits move lines, so a finding's place does not count.
std::string findings_only_in(const LaunchProfile& one, const LaunchProfile& other, std::string_view label) {
  std::multiset<std::string> others;
  for (const Finding& finding : other.findings) others.insert(finding.message);
  std::string rows;
  for (const Finding& finding : one.findings) {
    if (!others.extract(finding.message)) rows += text("  {}: {}\n", label, describe(finding));
  }
  return rows;
}

std::string changes_of(const Pair& pair) {
  const auto& [before, after] = pair;
  if (!before || !after)
    return text("{}: only in the {} profile", (before ? before : after)->kernel, before ? "first" : "second");
  std::string rows;
  if (before->grid != after->grid) rows += row("grid", describe(before->grid), describe(after->grid));
  if (before->block != after->block) rows += row("block", describe(before->block), describe(after->block));
  rows += metric_changes(before->metrics, after->metrics) + findings_only_in(*before, *after, "gone") +
          findings_only_in(*after, *before, "new");
  const std::string name =
      before->kernel == after->kernel ? before->kernel : text("{} -> {}", before->kernel, after->kernel);
  return rows.empty() ? name + ": no change" : text("{}:\n  {}", name, trim(rows));
}

}  // namespace

std::optional<std::string> objection_to_changes(const ProgramProfile& before, const ProgramProfile& after) {
  if (before.launches.empty() || after.launches.empty())
    return text("the {} profile has no launch", before.launches.empty() ? "first" : "second");
  for (const auto& [old, now] : pair_launches(before, after)) {
    if (!old || !now) continue;
    for (const auto& [name, value] : old->metrics) {
      if (now->metrics.find(name)) return std::nullopt;
    }
  }
  return "the two profiles have no metric in common";
}

std::string describe_changes(const ProgramProfile& before, const ProgramProfile& after) {
  std::string result;
  if (before.device.name != after.device.name)
    result = text("device: {} -> {}\n", before.device.name, after.device.name);
  // Programs repeat their launches, and each report is worth reading once.
  std::map<std::string, size_t> counts;
  std::vector<const std::pair<const std::string, size_t>*> in_order;
  for (const Pair& pair : pair_launches(before, after)) {
    auto& entry = *counts.try_emplace(changes_of(pair)).first;
    if (entry.second++ == 0) in_order.push_back(&entry);
  }
  for (const auto* entry : in_order)
    result += entry->first + (entry->second == 1 ? "\n" : text("\n  (in {} launches)\n", entry->second));
  return result;
}

}  // namespace softwarp::report
