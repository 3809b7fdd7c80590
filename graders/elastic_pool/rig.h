// What the elastic_pool checks share: a pool with its channel, and tasks that count themselves.

#ifndef GRADERS_ELASTIC_POOL_RIG_H_
#define GRADERS_ELASTIC_POOL_RIG_H_

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <ostream>
#include <stop_token>
#include <utility>

#include "elastic_pool/interface.h"
#include "harness/check.h"

namespace kata::grader {

using Task = Pool::Task;

// An idle timeout for races with the timer. It is short, so that a polling solution stays cheap.
inline constexpr Duration kShortTimeout = std::chrono::milliseconds(10);

// The example's timeout, and the shortest under which a pool must shrink within three timeouts.
inline constexpr Duration kUsualTimeout = std::chrono::milliseconds(50);

// An idle timeout that cannot make up for a lost wake-up or a missed growth in time.
inline Duration LongTimeout() {
  return Simulated() ? Duration(std::chrono::minutes(1)) : std::chrono::milliseconds(200);
}

// Room in the channel for everything that a small scenario sends.
inline constexpr int kRoomy = 16;

struct Shape {
  int min;
  int max;
  Duration idle_timeout;
  int capacity = OneOf({0, 0, 1, kRoomy});
};

// Streaming a Rig into a message gives its shape. Only one thread calls the methods that wait or
// make gates.
class Rig {
 public:
  explicit Rig(const Shape& shape)
      : min(shape.min),
        max(std::max(shape.min, shape.max)),
        idle_timeout(shape.idle_timeout),
        shape_(shape),
        channel_(std::make_unique<Channel<Task>>(shape.capacity)),
        pool_(shape.min, shape.max, shape.idle_timeout, *channel_) {
    AllowWaitsOf(3 * idle_timeout);  // Stop may join a supervisor that is asleep.
  }

  Pool* operator->() const { return &*pool_; }
  Channel<Task>& channel() const { return *channel_; }

  // Neither waits for any thread to end first.
  void DestroyPool() { pool_.DestroyNow(); }
  void DestroyChannel() { channel_.reset(); }

  // ---- Tasks ----

  template <typename Body>
  Task Counted(Body body) {
    return [this, body]() mutable {
      running.Add();
      started.Add();
      body();
      running.Add(-1);
      finished.Add();
    };
  }
  Task Quick() {
    return Counted([] {});
  }
  Task Lasting(Duration duration) {
    return Counted([duration] { SleepFor(duration); });
  }
  Task HeldAt(const Gate& gate) {
    return Counted([&gate] { gate.Wait(); });
  }

  // It lasts as long as the rig.
  Gate& NewGate() { return gates_.emplace_back(); }

  // ---- Steps ----

  // For a task that the pool or the channel has room for.
  void Send(Task task) {
    const Duration begin = Now();
    {
      const Call call("Send");
      EXPECT_TRUE(channel_->Send(std::move(task)).ok()) << "the pool closed the caller's channel";
    }
    const Duration took = Now() - begin;
    EXPECT_LE(took, kAllowance + 2 * Blur())
        << "a pool with room should take a task within a second, but took " << Show(took) << *this;
    sent.Add();
  }

  // Each task has its own second to start in.
  void AwaitStarted(int count) const {
    for (int next = started.value() + 1; next <= count; ++next) {
      EXPECT_TRUE(started.Reaches(next))
          << "task " << next << " should have started within a second, but did not; "
          << running.value() << " running" << *this;
    }
  }

  // For tasks that no gate holds any longer.
  void AwaitFinished(int count) const {
    AwaitStarted(count);
    EXPECT_TRUE(finished.Reaches(count))
        << count << " tasks should have finished, but " << finished.value() << " did" << *this;
  }

  // Gets `count` more tasks running, one after the other, and returns the gate that holds them.
  Gate& Occupy(int count) {
    Gate& gate = NewGate();
    for (int i = 0; i < count; ++i) {
      Send(HeldAt(gate));
      AwaitStarted(sent.value());
    }
    return gate;
  }

  // Likewise, but sends them all before it waits for any.
  Gate& OccupyInOneBurst(int count) {
    Gate& gate = NewGate();
    for (int i = 0; i < count; ++i) Send(HeldAt(gate));
    AwaitStarted(sent.value());
    return gate;
  }

  // Lets the tasks at the gate end, and waits for all but `still_held` of the tasks sent. Returns
  // the instant at which the freed workers' idle timers are due.
  Duration Release(Gate& gate, int still_held = 0) const {
    gate.Open();
    AwaitFinished(sent.value() - still_held);
    return Now() + idle_timeout;
  }

  // Grows the pool to its maximum, and then releases every worker at the same instant.
  Duration FillAndRelease() { return Release(Occupy(max)); }

  // Sleeps until `due`, or until the pool's first timer after it if none is due just then, so that
  // what follows races with the workers that leave.
  void SleepUntilTimersFire(Duration due) const {
    SleepUntilNextTimer(2 * idle_timeout);
    if (Now() >= due) return;
    SleepUntil(due - Duration(1));
    SleepUntilNextTimer(idle_timeout);
    SleepUntil(due);
  }

  friend std::ostream& operator<<(std::ostream& out, const Rig& rig) {
    return out << " (min " << rig.shape_.min << ", max " << rig.shape_.max << ", idle timeout "
               << Show(rig.idle_timeout) << ", channel capacity " << rig.shape_.capacity << ")";
  }

  const int min;
  const int max;  // Never less than min.
  const Duration idle_timeout;
  Counter sent{"tasks sent"};
  Counter started{"tasks started"};
  Counter running{"tasks running"};
  Counter finished{"tasks finished"};

 private:
  const Shape shape_;
  std::deque<Gate> gates_;
  std::unique_ptr<Channel<Task>> channel_;
  Subject<Pool> pool_;
};

// A thread that sends tasks which the pool may have no room for, beginning at a given moment.
class Sender {
 public:
  Sender(Rig& rig, int count, std::function<Task()> make, Duration moment = Duration::zero())
      : caller_("the sender", [this, &rig, count, make = std::move(make), moment] {
          if (moment > Now()) SleepUntil(moment);
          for (int i = 0; i < count; ++i) {
            if (!rig.channel().Send(make(), cancel_.get_token()).ok()) return;
            rig.sent.Add();
          }
        }) {}
  ~Sender() { Cancel(); }

  void Join() { caller_.Join(); }

  // Gives up the tasks that are not yet sent.
  void Cancel() {
    cancel_.request_stop();
    Join();
  }

 private:
  std::stop_source cancel_;
  Caller caller_;
};

// Starts the pool of the statement's example and sends it the twenty tasks.
inline constexpr Shape kExample{.min = 2, .max = 8, .idle_timeout = kUsualTimeout, .capacity = 0};
inline void SendTheExample(Rig& rig) {
  TimingSlack(std::chrono::milliseconds(5));
  rig->Start();
  for (int i = 0; i < 20; ++i) rig.Send(rig.Lasting(std::chrono::milliseconds(20)));
}

// Sleeps until three timeouts have passed, given the instant at which the first is over.
inline void SleepOutThreeTimeouts(Rig& rig, Duration due) {
  TimingSlack(rig.idle_timeout / 4);
  SleepUntil(due + 2 * rig.idle_timeout);
  SleepFor(4 * Blur());
  Settle();
}

inline void ExpectActive(Rig& rig, int expected, const char* when) {
  const int active = rig->Active();
  EXPECT_EQ(active, expected) << "Active() should be " << expected << " " << when << ", but was "
                              << active << rig;
}

// Checks that no task is running or starts any more.
inline void ExpectStopped(Rig& rig, const char* call = "Stop") {
  EXPECT_EQ(rig.running.value(), 0) << call << " should wait for the running tasks, but returned "
                                    << "while one was running" << rig;
  const int started = rig.started.value();
  rig.channel().TrySend(rig.Quick()).IgnoreError();
  Settle();
  EXPECT_EQ(rig.started.value(), started)
      << "no task should start after " << call << " has returned, but one did" << rig;
}

}  // namespace kata::grader

#endif  // GRADERS_ELASTIC_POOL_RIG_H_
