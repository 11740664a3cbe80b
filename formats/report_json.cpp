// The JSON report, and SARIF 2.1.0.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "formats/files.hpp"
#include "formats/report.hpp"

namespace warpcheck {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json kernel_json(const KernelReport& kernel) {
  static constexpr const char* kStatuses[] = {"pass", "fail", "unchecked"};
  Json findings = Json::array();
  for (const ReportedFinding& found : kernel.findings) {
    findings.push_back({{"kind", name_of(found.finding.kind)},
                        {"message", found.finding.message},
                        {"location", or_null(found.finding.location())},
                        {"fixture", or_null(found.fixture)},
                        {"device", found.device},
                        {"largest_input", found.test_case.largest_input()}});
  }
  return {{"name", kernel.name},
          {"op", kernel.op},
          {"status", kStatuses[static_cast<size_t>(kernel.status())]},
          {"cases", kernel.tally.cases},
          {"skipped", kernel.tally.skipped},
          {"seconds", kernel.seconds},
          {"elements", kernel.tally.elements},
          {"elements_judged", kernel.tally.elements_judged},
          {"nan_inf_checks_skipped", kernel.tally.checks_skipped},
          {"findings", findings},
          {"obstacles", kernel.obstacles},
          {"notes", kernel.notes}};
}

// Relative to the working folder, where the file lies under it, as code-scanning services expect.
std::string uri_of(const std::string& file) {
  std::error_code ignored;
  const std::string relative = std::filesystem::proximate(file, ignored).string();
  const bool is_inside = !relative.empty() && !relative.starts_with("..");
  std::string uri = is_inside ? "" : "file://";
  for (const char c : is_inside ? relative : std::filesystem::absolute(file, ignored).string()) {
    const auto byte = static_cast<unsigned char>(c);
    uri += std::isalnum(byte) != 0 || std::string_view("/._-").find(c) != std::string_view::npos
               ? std::string(1, c)
               : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json sarif_result(const KernelReport& kernel, const ReportedFinding& found) {
  const Finding& finding = found.finding;
  Json result{{"ruleId", name_of(finding.kind)},
              {"level", "error"},
              {"message", {{"text", kernel.name + ": " + finding.message}}}};
  const std::string& file = finding.file.empty() ? found.fixture : finding.file;
  if (file.empty()) return result;
  result["locations"][0]["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(file)}}},
                                                {"region", {{"startLine", std::max<int64_t>(finding.line, 1)}}}};
  return result;
}

}  // namespace

std::string format_json(const Report& report) {
  Json json{{"report_version", 1},
            {"seed", report.seed},
            {"device", report.device},
            {"device_name", report.device_name},
            {"architecture", or_null(report.architecture)},
            {"kernels", Json::array()},
            {"skipped_cases", Json::array()},
            {"errors", report.errors}};
  for (const KernelReport& kernel : report.kernels) json["kernels"].push_back(kernel_json(kernel));
  for (const SkippedCase& skipped : report.skipped)
    json["skipped_cases"].push_back({{"file", skipped.file}, {"name", skipped.name}, {"reason", skipped.reason}});
  return dump(json);
}

std::string format_sarif(const Report& report) {
  Json run;
  Json& driver = run["tool"]["driver"] = {{"name", "warpcheck"}, {"version", WARPCHECK_VERSION}};
  for (const std::string_view kind : kFindingNames) driver["rules"].push_back({{"id", kind}});
  run["invocations"][0]["executionSuccessful"] = report.exit_status() < 2;
  run["results"] = Json::array();
  for (const KernelReport& kernel : report.kernels) {
    for (const ReportedFinding& found : kernel.findings) run["results"].push_back(sarif_result(kernel, found));
  }
  return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

}  // namespace warpcheck
