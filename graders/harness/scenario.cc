// Compiled without sanitizers, so the only ordering that they see here is each Release and Acquire.

#include "harness/scenario.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "harness/adapter.h"
#include "harness/child.h"
#include "sim/sim.h"

namespace kata::grader {
namespace {

using namespace std::chrono_literals;

int Load(const int& word) { return __atomic_load_n(&word, __ATOMIC_SEQ_CST); }

// Waits until `word` is at least `target`.
bool AwaitAtLeast(const int& word, int target, Duration within, const char* what) {
  const sim::Nanos deadline = within == Duration::max() ? sim::kNever : (Now() + within).count();
  sim::Step(&word);
  for (int seen = Load(word); seen < target; seen = Load(word)) {
    if (sim::WaitWhile(&word, seen, deadline, what)) continue;
    Settle();  // What is due at this very instant is still in time.
    break;
  }
  sim::Observe(sim::Op::kNote, nullptr);
  if (Load(word) < target) return false;
  sim::Acquire(&word);
  return true;
}

void Raise(int& word) {
  sim::Release(&word);
  __atomic_store_n(&word, 1, __ATOMIC_SEQ_CST);
  sim::WakeAll(&word);
}

void ObserveValue(const char* name, std::int64_t value) {
  char text[96];
  const bool traced = sim::Traced();
  if (traced) std::snprintf(text, sizeof(text), "%s: %lld", name, static_cast<long long>(value));
  sim::Observe(sim::Op::kNote, traced ? text : nullptr);
}

}  // namespace

Call::Call(const char* name) : name_(name), outer_(sim::SetCall(name)) {
  sim::Observe(sim::Op::kCall, name_);
}

Call::~Call() {
  sim::SetCall(outer_);
  sim::Observe(sim::Op::kReturn, name_);
}

Duration Now() { return Duration(sim::Now()); }
void SleepFor(Duration duration) { SleepUntil(Now() + duration); }

void SleepUntil(Duration moment) {
  const int never = 0;
  while (Now() < moment) sim::WaitWhile(&never, 0, moment.count(), "the end of a sleep");
  sim::Observe(sim::Op::kNote, nullptr);
}

void LetTimeoutsPass() { SleepFor(Simulated() ? kLongTime : 50ms); }

void SleepUntilNextTimer(Duration within) {
  Settle();
  if (const Duration due(sim::NextTimer()); due - Now() <= within) SleepUntil(due);
}

void SleepHalfwayToNextTimer() {
  Settle();
  if (const Duration left = Duration(sim::NextTimer()) - Now(); left <= kLongTime)
    SleepFor(left / 2);
}

void Settle() {
  sim::Settle();
  sim::Observe(sim::Op::kNote, nullptr);
}

bool Eventually(const std::function<bool()>& holds, Duration within) {
  const Duration deadline = Now() + within;
  // The pauses double, and sums of them fall on round numbers, where a poller's timers are.
  for (Duration waited = 0ms;; waited += std::max<Duration>(waited, 1ms)) {
    Settle();
    if (holds()) return true;
    if (Now() >= deadline) return false;
    SleepUntil(std::min(deadline, Now() + std::max<Duration>(waited, 1ms)));
  }
}

void AllowWaitsOf(Duration duration) { sim::AddPatience(duration.count()); }
Duration Blur() { return Duration(sim::Blur()); }
void TimingSlack(Duration slack) { CurrentSlot().slack = slack.count(); }

std::string Show(Duration duration) {
  const Duration size = duration < 0ns ? -duration : duration;
  const auto [unit, name] = size >= 1s                   ? std::pair(1e9, "s")
                            : size >= 1ms || size == 0ns ? std::pair(1e6, "ms")
                                                         : std::pair(1e3, "us");
  char text[48];
  std::snprintf(text, sizeof(text), "%.12g %s", static_cast<double>(duration.count()) / unit, name);
  return text;
}

bool Simulated() { return sim::Simulated(); }
int Pick(int n) { return sim::Pick(n); }

void Repeatedly(void (*race)()) {
  for (int i = 0; i < 8; ++i) {
    Settle();  // The search starts afresh here.
    race();
  }
}

void InviteWakeUps() {
  Settle();
  for (int i = 0; i < 30; ++i) Note(nullptr);
  Settle();
}

void Note(const char* text) {
  sim::Step(nullptr);
  sim::Observe(sim::Op::kNote, text);
}

int Counter::Add(int amount) {
  sim::Step(&peak_);
  sim::Release(&peak_);
  const int value = __atomic_add_fetch(&value_, amount, __ATOMIC_SEQ_CST);
  int peak = Load(peak_);
  while (peak < value && !__atomic_compare_exchange_n(&peak_, &peak, value, false, __ATOMIC_SEQ_CST,
                                                      __ATOMIC_SEQ_CST)) {
  }
  ObserveValue(name_, value);
  sim::WakeAll(&peak_);
  return value;
}

int Counter::value() const {
  const int value = Load(value_);
  sim::Acquire(&peak_);
  return value;
}

int Counter::peak() const {
  const int peak = Load(peak_);
  sim::Acquire(&peak_);
  return peak;
}

bool Counter::Reaches(int target, Duration within) const {
  return AwaitAtLeast(peak_, target, within, name_);
}

void Gate::Open() {
  sim::Step(&open_);
  sim::Observe(sim::Op::kNote, sim::Traced() ? ("opens " + std::string(name_)).c_str() : nullptr);
  Raise(open_);
}

void Gate::Wait() const { AwaitAtLeast(open_, 1, Duration::max(), name_); }

Log::Log(const char* name, int capacity) : name_(name), entries_(capacity) {}

void Log::Add(std::int64_t entry) {
  sim::Step(this);
  const int index = __atomic_fetch_add(&claimed_, 1, __ATOMIC_SEQ_CST);
  if (index >= static_cast<int>(entries_.size())) {
    sim::Fail(sim::Fault::kAssertion, ("far more than expected: " + std::string(name_)).c_str());
  }
  sim::Release(this);
  entries_[index] = entry;
  // On real threads an earlier entry may be still on its way.
  for (int seen = Load(size_); seen != index; seen = Load(size_)) {
    sim::WaitWhile(&size_, seen, sim::kNever, name_);
  }
  __atomic_store_n(&size_, index + 1, __ATOMIC_SEQ_CST);
  sim::WakeAll(&size_);
  ObserveValue(name_, entry);
}

std::vector<std::int64_t> Log::Read() const {
  const int size = Load(size_);
  sim::Acquire(this);
  return {entries_.begin(), entries_.begin() + size};
}

Caller::Caller(const char* name, std::function<void()> body) : name_(name), body_(std::move(body)) {
  sim::NameNextThread(name);
  pthread_create(&thread_, nullptr, Main, this);
}

void* Caller::Main(void* caller) {
  Caller& self = *static_cast<Caller*>(caller);
  self.body_();
  sim::Observe(sim::Op::kNote, nullptr);
  Raise(self.returned_);
  return nullptr;
}

bool Caller::returned() const {
  if (Load(returned_) == 0) return false;
  sim::Acquire(&returned_);
  return true;
}

bool Caller::Returns(Duration within) const { return AwaitAtLeast(returned_, 1, within, name_); }

void Caller::Join() {
  if (!std::exchange(joined_, true)) pthread_join(thread_, nullptr);
}

ThreadCounts SolutionThreads() {
  const sim::Census census = sim::TakeCensus();
  return {census.started, census.alive, census.peak_alive, census.unjoined};
}

std::int64_t Work() { return sim::TakeCensus().work; }

void StartBudget(const char* subject) { sim::StartBudget(subject); }

void ExpectSolutionSleeps(Duration duration) {
  sim::StopSpuriousWakeups();
  Settle();
  const std::int64_t steps = sim::TakeCensus().steps;
  const Duration start = Now();
  // In growing stages, so that the replay of a failure is short.
  for (Duration stage = 1ms; Now() < start + duration; stage *= 2) {
    SleepUntil(std::min(start + duration, Now() + stage));
    if (sim::TakeCensus().steps == steps) continue;
    CurrentSlot().show_threads = true;
    const std::string message =
        "with nothing to do but wait, every thread should sleep, but one ran within " +
        Show(Now() - start);
    sim::Fail(sim::Fault::kAssertion, message.c_str());
  }
}

void ExpectNoThreadsLeft(Duration grace) {
  const auto none = [] { return SolutionThreads().alive == 0; };
  if (none()) return;
  // A real thread needs time even to end at once.
  if (Eventually(none, Simulated() ? grace : grace + kAllowance)) return;
  const int left = SolutionThreads().alive;
  const std::string message = "a stopped object should have no threads, but " +
                              std::to_string(left) + (left == 1 ? " is" : " are") + " still alive" +
                              (grace > 0ns ? " after " + Show(grace) : "");
  sim::Fail(sim::Fault::kLeak, message.c_str());
}

}  // namespace kata::grader
