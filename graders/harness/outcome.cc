#include "harness/outcome.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "harness/sanitizer.h"
#include "harness/scenario.h"
#include "harness/symbols.h"
#include "support/files.h"

namespace kata::grader {
namespace {

using sim::Fault;

constexpr int kThreadsShown = 8;

struct Cause {
  std::string kind;
  std::string headline;
  std::optional<SanitizerReport> report;
};

std::string Unloadable(const std::string& error) {
  const std::string marker = "undefined symbol: ";
  if (!Contains(error, marker)) return "the compiled solution cannot be loaded: " + error;
  std::string name = error.substr(error.find(marker) + marker.size());
  if (char* plain = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)) {
    name = plain;
    std::free(plain);
  }
  return name + " is declared but not defined; a solution is one header, so define it there";
}

// A failed assert() or library assertion prints its reason just before it aborts.
std::string LastWords(const std::string& output) {
  const std::vector<std::string> lines = Lines(output);
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    for (const char* marker :
         {"Assertion ", "Check failed", "Attempting to fetch", "pure virtual"}) {
      if (Contains(*line, marker)) return ": " + line->substr(line->find(marker));
    }
  }
  return "";
}

std::string Unrecorded(int status) {
  if (WIFEXITED(status)) {
    return "the process ended (_exit or the like, status " + std::to_string(WEXITSTATUS(status)) +
           ") before the check had finished";
  }
  return std::string("the process was killed: ") + strsignal(WTERMSIG(status)) +
         (WTERMSIG(status) == SIGSEGV ? ", most likely from a stack overflow" : "");
}

Cause FindCause(const Remains& remains) {
  const sim::Record& record = remains.slot->record;
  const std::string message = record.message.chars;
  if (remains.slot->unloadable) return {"compile", Unloadable(message)};
  switch (record.fault) {
    case Fault::kAssertion:
      return {"assertion", message};
    case Fault::kDeadlock:
      return {"deadlock", message};
    case Fault::kLeak:
      return {"leak", message};
    case Fault::kLimit:
      if (!message.empty()) return {"limit", message};
      break;
    default:
      break;
  }
  if (auto report = FindSanitizerReport(remains.output, ModuleOf(remains.job))) {
    return {report->race ? "race" : "crash", report->headline, report};
  }
  if (const Limit& limit = remains.slot->limit; limit.kind != Limit::kNone) {
    return {limit.kind == Limit::kHang ? "deadlock" : "limit", limit.reason.chars};
  }
  if (record.fault == Fault::kCrash) return {"crash", message + LastWords(remains.output)};
  return {"crash", Unrecorded(remains.slot->status)};
}

// Empty unless the solution was too slow for the check to be finished.
std::string WhyCutShort(const Slot& slot) {
  if (slot.limit.kind == Limit::kTooSlow) return slot.limit.reason.chars;
  if (slot.record.fault != Fault::kOverBudget) return "";
  return std::string("too slow, or too many threads, for ") + slot.record.message.chars;
}

std::string Where(const Place& place) {
  return place.line == 0 ? "" : " at " + place.Short() + "\n      " + place.Code();
}

std::string Activity(const sim::Record& record, const sim::ThreadState& thread, bool real) {
  const std::string awaited = thread.waits_for.chars;
  if (thread.spinning) return "spins";
  if (awaited.empty()) return real && !thread.culprit ? "is" : "runs";
  if (thread.holder < 0) return "waits for " + awaited + (thread.timed ? " (timed)" : "");
  const std::string other = ThreadName(record, thread.holder);
  if (awaited == "the end of a thread") return "waits to join " + other;
  return "waits for " + awaited + " that " + (thread.holder == thread.id ? "it" : other) + " holds";
}

// The threads that explain the failure: all of them if it is stuck, else the one that failed.
std::string Threads(const Remains& remains, const Cause& cause, const Symbols& symbols) {
  const sim::Record& record = remains.slot->record;
  std::string text;
  int count = 0;
  for (int i = 0; i < record.state_count; ++i) {
    const sim::ThreadState& thread = record.states[i];
    const std::string call = thread.call.chars;
    const Place at = symbols.InSolution(FramesOf(thread.at));
    const Place started = symbols.InSolution(FramesOf(thread.started));
    const bool solutions = thread.started.size > 0;
    bool shown = thread.culprit && (solutions || !call.empty() || at.line > 0);
    if (cause.kind == "deadlock") shown = true;
    if (cause.kind == "leak") shown = solutions;
    if (remains.slot->show_threads) shown = solutions || !call.empty();
    if (cause.kind == "assertion" && !remains.slot->show_threads) {
      shown = thread.spinning ||
              (!thread.culprit && !call.empty() && thread.waits_for.chars[0] != '\0');
    }
    if (!shown || ++count > kThreadsShown) continue;
    text += "\n  " + ThreadName(record, thread.id);
    if (started.line > 0) text += ", started at " + started.Short() + ",";
    if (!call.empty()) text += (started.line > 0 ? " in " : ", in ") + call + ",";
    text += " " + Activity(record, thread, remains.job.real) + Where(at);
  }
  if (count > kThreadsShown) text += "\n  and more threads";
  return text;
}

std::string Accesses(const SanitizerReport& report, const Symbols& symbols) {
  std::string text;
  for (const SanitizerReport::Access& access : report.accesses) {
    const Place place = symbols.InSolution(access.frames);
    if (place.line > 0) {
      text += "\n  " + (access.what.empty() ? "found" : access.what) + Where(place);
    } else if (!access.what.empty()) {
      text += "\n  " + access.what +
              " outside your code: in a task, in the check, as a thread exits, or as your object "
              "is destroyed";
    }
  }
  return text;
}

}  // namespace

std::string ThreadName(const sim::Record& record, int id) {
  const auto name_of = [&](int i) {
    return i < sim::Record::kMaxNames ? record.names[i].chars : "";
  };
  const std::string name = name_of(id);
  int before = 0;
  bool shared = false;
  for (int other = 0; other < std::max(id, record.thread_count); ++other) {
    if (other == id || name != name_of(other)) continue;
    shared = true;
    before += other < id ? 1 : 0;
  }
  if (name.empty()) return "thread " + std::to_string(before + 1);
  return shared ? name + " " + std::to_string(before + 1) : name;
}

std::string ModuleOf(const Job& job) {
  if (job.module != nullptr) return job.module;
  Dl_info file = {};
  dladdr(reinterpret_cast<void*>(job.check->body), &file);
  return file.dli_fname;
}

std::string Fingerprint(const Remains& remains) {
  if (remains.slot->passed) return "";
  const Cause cause = FindCause(remains);
  const std::string assertion = remains.slot->assertion.chars;
  return cause.kind + " " +
         (cause.kind == "crash" ? cause.headline : assertion.substr(0, assertion.find('\n')));
}

std::vector<Outcome> Judge(const std::vector<Remains>& all, bool full) {
  std::vector<Cause> causes;
  std::set<std::uint64_t> offsets;
  const auto want = [&](const Frames& frames) { offsets.insert(frames.begin(), frames.end()); };
  for (const Remains& remains : all) {
    const Cause& cause = causes.emplace_back(remains.slot->passed ? Cause() : FindCause(remains));
    if (cause.report.has_value()) {
      for (const SanitizerReport::Access& access : cause.report->accesses) want(access.frames);
    }
    for (int i = 0; i < remains.slot->record.state_count; ++i) {
      want(FramesOf(remains.slot->record.states[i].at));
      want(FramesOf(remains.slot->record.states[i].started));
    }
  }
  const Symbols symbols(all.empty() ? "" : ModuleOf(all.front().job), offsets);

  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Remains& remains = all[i];
    const Cause& cause = causes[i];
    Outcome& outcome = outcomes.emplace_back(Outcome{
        .check = remains.job.check, .schedules = remains.slot->finished, .cpu = remains.slot->cpu});
    if (remains.slot->passed) continue;
    ++outcome.schedules;
    if (const std::string why = WhyCutShort(*remains.slot); !why.empty()) {
      outcome.result = Result::kSkipped;
      outcome.cut_short = true;
      outcome.message = why;
      continue;
    }
    if (remains.job.real && (cause.kind == "assertion" || cause.kind == "leak") &&
        remains.delay >= remains.slot->slack) {
      outcome.result = Result::kSkipped;
      outcome.message = "the machine was too busy to judge: it held threads up by " +
                        Show(Duration(remains.delay / 1000 * 1000));
      continue;
    }
    outcome.result = Result::kFail;
    outcome.seed = remains.slot->seed;
    outcome.steps = remains.slot->record.length;
    outcome.kind = cause.kind;
    outcome.message = cause.headline;
    outcome.output = remains.output;
    outcome.details = remains.slot->assertion.chars;
    if (cause.report.has_value()) {
      outcome.message += Accesses(*cause.report, symbols);
      outcome.output.clear();
      if (full) outcome.details = Symbolise(*cause.report);
    } else if (cause.kind != "compile") {
      outcome.message += Threads(remains, cause, symbols);
    }
  }
  return outcomes;
}

}  // namespace kata::grader
