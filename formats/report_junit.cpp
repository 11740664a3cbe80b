#include <fmt/core.h>

#include <pugixml.hpp>
#include <sstream>

#include "core/text.hpp"
#include "formats/report.hpp"

namespace warpcheck {
namespace {

// XML 1.0 has no way to write most control characters, which a launcher's output may hold.
std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  return text;
}

pugi::xml_node add_case(pugi::xml_node suite, const std::string& group, const std::string& name, double seconds) {
  pugi::xml_node test = suite.append_child("testcase");
  test.append_attribute("classname") = printable(group).c_str();
  test.append_attribute("name") = printable(name).c_str();
  test.append_attribute("time") = fmt::format("{:.3f}", seconds).c_str();
  return test;
}

pugi::xml_node add_verdict(pugi::xml_node test, const char* element, const std::string& text) {
  pugi::xml_node verdict = test.append_child(element);
  verdict.append_attribute("message") = printable(text.substr(0, text.find('\n'))).c_str();
  verdict.text() = printable(text).c_str();
  return verdict;
}

}  // namespace

std::string format_junit(const Report& report) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  int failures = 0;
  int skipped = 0;
  for (const KernelReport& kernel : report.kernels) {
    const pugi::xml_node test = add_case(suite, kernel.op, kernel.name, kernel.seconds);
    std::vector<std::string> texts;
    for (const ReportedFinding& found : kernel.findings)
      texts.push_back(fmt::format("{}: {}\n{}", name_of(found.finding.kind), found.finding.message, found.fixture));
    if (kernel.status() == Status::Fail) {
      add_verdict(test, "failure", join(texts, "\n\n")).append_attribute("type") =
          std::string(name_of(kernel.findings[0].finding.kind)).c_str();
      ++failures;
    } else if (kernel.status() == Status::Unchecked) {
      add_verdict(test, "skipped",
                  kernel.obstacles.empty() ? "Nothing ran, or nothing could be judged." : join(kernel.obstacles, "\n"));
      ++skipped;
    }
  }
  for (const std::string& error : report.errors) add_verdict(add_case(suite, "warpcheck", "input", 0), "error", error);
  suite.append_attribute("name") = "warpcheck";
  suite.append_attribute("tests") = report.kernels.size() + report.errors.size();
  suite.append_attribute("failures") = failures;
  suite.append_attribute("errors") = report.errors.size();
  suite.append_attribute("skipped") = skipped;
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace warpcheck
