// JUnit's XML, which CI servers show as test results: a case for each finding.
#include <algorithm>

#include "report/findings/outputs.h"
#include "report/html/render.h"
#include "support/text.h"

namespace softwarp::report {

std::string to_junit(const Defects& defects) {
  html::Data cases = html::Data::array();
  for (const Defect& defect : defects.all()) {
    cases.push_back({{"kind", name_of(defect.kind)},
                     {"name", text("{}. {}", cases.size() + 1,
                                   defect.events.empty() ? defect.message : where(defect.events[0]))},
                     {"fails", defect.fails()},
                     {"is_suppressed", defect.is_suppressed},
                     {"message", defect.message},
                     {"text", to_text(defect)}});
  }
  const html::Data data = {{"cases", cases},
                           {"tests", std::max<size_t>(cases.size(), 1)},
                           {"failures", std::ranges::count_if(defects.all(), &Defect::fails)},
                           {"skipped", std::ranges::count_if(defects.all(), &Defect::is_suppressed)}};
  // A source file need not be in UTF-8, but XML must.
  return html::render("junit.xml",
                      html::Data::parse(data.dump(-1, ' ', false, html::Data::error_handler_t::replace)));
}

}  // namespace softwarp::report
