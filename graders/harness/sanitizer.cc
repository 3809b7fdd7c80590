#include "harness/sanitizer.h"

#include <cctype>

#include "support/files.h"

// The sanitizers stop at their first report, by abort(), which the simulator turns into a failure.
// They print bare addresses, since their own symbolising takes longer than a whole grade.
#define KATA_COMMON_OPTIONS                                                                 \
  "halt_on_error=1:abort_on_error=1:symbolize=0:color=never:handle_segv=0:handle_sigbus=0:" \
  "handle_sigfpe=0:stack_trace_format='    #%n %m+%o':"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
// The order of locks is not judged: a deadlock counts when a schedule reaches it.
const char* __tsan_default_options() {
  return KATA_COMMON_OPTIONS
      "atexit_sleep_ms=0:detect_deadlocks=0:report_thread_leaks=0:report_signal_unsafe=0";
}
const char* __asan_default_options() {
  return KATA_COMMON_OPTIONS
      "detect_leaks=0:detect_odr_violation=0:quarantine_size_mb=32:use_sigaltstack=0";
}
const char* __ubsan_default_options() { return KATA_COMMON_OPTIONS "print_stacktrace=1"; }
}
// NOLINTEND(bugprone-reserved-identifier)

namespace kata::grader {
namespace {

struct Frame {
  std::string module;
  std::uint64_t offset;
};

std::optional<Frame> ParseFrame(const std::string& line) {
  const std::size_t plus = line.rfind("+0x");
  if (!line.starts_with("    #") || plus == std::string::npos) return std::nullopt;
  const std::size_t module = line.find(' ', 4) + 1;
  return Frame{line.substr(module, plus - module), std::stoull(line.substr(plus + 1), nullptr, 16)};
}

std::string Between(const std::string& text, const std::string& open, const std::string& close) {
  const std::size_t begin = text.find(open) + open.size();
  return text.substr(begin, text.find(close, begin) - begin);
}

std::string Headline(const std::string& line) {
  if (Contains(line, "runtime error: ")) {
    return "undefined behaviour: " + Between(line, "runtime error: ", " 0x");
  }
  if (Contains(line, "data race"))
    return "a data race: two threads use the same memory, and nothing orders them";
  if (Contains(line, "use-after-free")) return "a use of freed memory";
  if (Contains(line, "out of memory") || Contains(line, "allocation size")) {
    return "memory without limit: an allocation is larger than any machine has";
  }
  std::string what = Between(line, "Sanitizer: ", " (pid");
  return what.substr(0, std::min(what.find(" on "), what.find(" 0x")));
}

// From "  Previous atomic write of size 4 at 0x7b by thread T2:" to "earlier write".
std::string Describe(std::string title) {
  for (char& c : title) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (Contains(title, "freed by")) return "freed";
  const std::string earlier = Contains(title, "previous") ? "earlier " : "";
  if (Contains(title, "write of")) return earlier + "write";
  return Contains(title, "read of") ? earlier + "read" : "";
}

}  // namespace

std::optional<SanitizerReport> FindSanitizerReport(const std::string& output,
                                                   const std::string& module) {
  std::optional<SanitizerReport> report;
  std::string title;
  bool in_stack = false;
  int stacks = 0;
  for (const std::string& line : Lines(output)) {
    if (!report.has_value()) {
      if (!Contains(line, "WARNING: ThreadSanitizer: ") &&
          !Contains(line, "ERROR: AddressSanitizer: ") &&
          !Contains(line, "ERROR: ThreadSanitizer: ") && !Contains(line, ": runtime error: ")) {
        continue;
      }
      report = {.race = Contains(line, "data race"), .headline = Headline(line)};
    }
    report->text += line + "\n";
    const std::optional<Frame> frame = ParseFrame(line);
    if (!frame.has_value()) {
      title = line;
    } else if (!in_stack && ++stacks <= 2 && (stacks == 1 || !Describe(title).empty())) {
      report->accesses.push_back({.what = Describe(title)});
    }
    in_stack = frame.has_value();
    if (in_stack && stacks == static_cast<int>(report->accesses.size()) &&
        frame->module == module) {
      report->accesses.back().frames.push_back(frame->offset);
    }
  }
  return report;
}

std::string Symbolise(const SanitizerReport& report) {
  const std::vector<std::string> lines = Lines(report.text);
  std::map<std::string, std::set<std::uint64_t>> offsets;
  for (const std::string& line : lines) {
    if (const std::optional<Frame> frame = ParseFrame(line))
      offsets[frame->module].insert(frame->offset);
  }
  std::map<std::string, Symbols> symbols;
  for (const auto& [module, wanted] : offsets) symbols.emplace(module, Symbols(module, wanted));
  std::string text;
  for (const std::string& line : lines) {
    const std::optional<Frame> frame = ParseFrame(line);
    if (!frame.has_value() || symbols.at(frame->module).At(frame->offset).empty()) {
      text += line + "\n";
      continue;
    }
    for (const Place& place : symbols.at(frame->module).At(frame->offset)) {
      text += line.substr(0, line.find(' ', 4) + 1) + place.function;
      text += (place.line > 0 ? " " + place.file + ":" + std::to_string(place.line) : "") + "\n";
    }
  }
  return text;
}

}  // namespace kata::grader
