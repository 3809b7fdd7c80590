#include "harness/replay.h"

#include <algorithm>
#include <cstdlib>

#include "harness/outcome.h"
#include "harness/symbols.h"

namespace kata::grader {
namespace {

using Script = std::vector<sim::Departure>;

// Counted in steps and not in time, so that the result is the same on every machine.
constexpr std::int64_t kSearchSteps = 330'000;
constexpr std::int64_t kStepsPerProcess = 1'000;  // What starting one costs.
constexpr std::int64_t kStepsPerThread = 300;     // Likewise.

Remains RunOne(const Job& job) { return RunJobs({job}).front(); }

// What a run has cost.
std::int64_t StepsOf(const Remains& remains) {
  const sim::Record& record = remains.slot->record;
  return kStepsPerProcess + kStepsPerThread * record.thread_count +
         static_cast<std::int64_t>(record.steps);
}

// Addresses are no part of a seed, and a solution may depend on them: through the order of a set of
// pointers, or the hash of a thread's id. So a schedule that passes is tried on other addresses.
Remains Reproduce(const Job& job) {
  constexpr int kLayouts = 16;
  constexpr int kBlocks = 8192;
  constexpr int kLargestBlock = 512;
  std::vector<Remains> tries = {RunOne(job)};  // Their mappings move the threads' stacks.
  std::vector<std::vector<char>> blocks(kBlocks);
  unsigned random = 1;
  for (std::int64_t budget = kSearchSteps; tries.back().slot->passed && tries.size() < kLayouts;) {
    if ((budget -= StepsOf(tries.back())) < 0) break;
    for (int i = 0; i < 2 * kBlocks; ++i) {
      blocks[rand_r(&random) % kBlocks] = std::vector<char>(rand_r(&random) % kLargestBlock);
    }
    for (int i = 0; i < kBlocks; ++i) blocks[rand_r(&random) % kBlocks] = std::vector<char>();
    tries.push_back(RunOne(job));
  }
  return tries.back();
}

// Takes away runs of departures, long runs first, for as long as the failure stays the same.
Script Shrink(Job job, const std::string& failure) {
  job.traced = false;
  std::int64_t budget = kSearchSteps;
  Script script = job.script;
  for (std::size_t length = script.size(); length > 0 && budget > 0;) {
    const std::size_t before = script.size();
    for (std::size_t end = script.size(); end > 0 && budget > 0;) {
      const std::size_t begin = end - std::min(end, length);
      job.script = script;
      job.script.erase(job.script.begin() + static_cast<std::ptrdiff_t>(begin),
                       job.script.begin() + static_cast<std::ptrdiff_t>(end));
      const Remains trial = RunOne(job);
      budget -= StepsOf(trial);
      if (Fingerprint(trial) == failure) script = job.script;
      end = begin;
    }
    if (length > 1 || script.size() == before) length = std::min(length / 2, script.size());
    if (script.empty()) break;
  }
  return script;
}

const char* NameOf(sim::Op op) {
  static constexpr const char* kNames[] = {
      "note",  "call",  "return", "spawn", "exit", "lock",    "unlock",   "load",
      "store", "yield", "notify", "block", "wake", "timeout", "spurious", "exchange fails"};
  static_assert(std::size(kNames) == static_cast<int>(sim::Op::kExchangeFails) + 1);
  return kNames[static_cast<int>(op)];
}

}  // namespace

Remains Simplify(Job job) {
  job.traced = true;
  job.loops = PatientLoops();
  Remains original = Reproduce(job);
  const sim::Record& record = original.slot->record;
  if (original.slot->passed || original.slot->limit.kind != Limit::kNone ||
      record.departure_count > sim::Record::kMaxDepartures) {
    return original;
  }
  const std::string failure = Fingerprint(original);
  job.scripted = true;
  job.script.assign(record.departures, record.departures + record.departure_count);
  job.script = Shrink(job, failure);
  Remains simple = RunOne(job);
  return Fingerprint(simple) == failure ? simple : original;
}

Json::Value TraceOf(const Remains& remains) {
  const sim::Record& record = remains.slot->record;
  const int first = std::max(0, record.event_count - sim::Record::kMaxEvents);
  const auto event_at = [&](int i) -> const sim::Event& {
    return record.events[i % sim::Record::kMaxEvents];
  };
  std::set<std::uint64_t> offsets;
  for (int i = first; i < record.event_count; ++i) {
    offsets.insert(event_at(i).at.frames, event_at(i).at.frames + event_at(i).at.size);
  }
  const Symbols symbols(ModuleOf(remains.job), offsets);

  Json::Value trace;
  trace["dropped"] = first;
  trace["time"] = Json::Int64{record.time};
  trace["last_thread"] = record.last_thread;
  for (int id = 0; id < record.thread_count; ++id) trace["threads"].append(ThreadName(record, id));
  for (int i = first; i < record.event_count; ++i) {
    const sim::Event& event = event_at(i);
    Json::Value& out = trace["events"].append(Json::objectValue);
    out["op"] = NameOf(event.op);
    out["thread"] = event.thread;
    out["other"] = event.other;
    out["time"] = Json::Int64{event.time};
    // A value that a library reads for itself means nothing to the reader.
    const bool inner = event.op == sim::Op::kLoad && !symbols.CallsAnAtomic(FramesOf(event.at));
    out["text"] = inner ? "" : event.text.chars;
    out["by_check"] = event.by_driver;
    const Place place = symbols.InSolution(FramesOf(event.at));
    if (place.line == 0) continue;
    out["file"] = place.file;
    out["line"] = place.line;
    out["code"] = place.Code();
  }
  return trace;
}

}  // namespace kata::grader
