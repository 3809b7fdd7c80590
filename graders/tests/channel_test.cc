// kata/channel.h, sentence by sentence.

#include "kata/channel.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <stop_token>
#include <utility>

#include "tests/grading.h"

namespace kata::grader {
namespace {

using Code = absl::StatusCode;
using Box = std::unique_ptr<int>;  // Shows whether it was moved from.

Box Boxed(int value) { return std::make_unique<int>(value); }

template <typename T>
Code CodeOf(const absl::StatusOr<T>& result) {
  return result.status().code();
}

constexpr Trial kMany = {.schedules = 150};

// Senders wait where the model says so, and in the order of their arrival.
TEST(Channel, AgreesWithAQueueOnRandomCalls) {
  ExpectPass(
      [] {
        const std::size_t capacity = Pick(4);
        Channel<int> channel(capacity);
        std::deque<int> model;  // The buffer, then the values of the senders that wait.
        bool closed = false;
        std::vector<std::jthread> senders;
        for (int step = 0; step < 40; ++step) {
          const int call = Pick(20);
          if (call < 7) {
            const bool room = model.size() < capacity;
            EXPECT_EQ(channel.TrySend(int{step}).code(), closed ? Code::kOutOfRange
                                                         : room ? Code::kOk
                                                                : Code::kUnavailable);
            if (room && !closed) model.push_back(step);
          } else if (call < 10) {
            senders.emplace_back([&, step](std::stop_token stop) {
              channel.Send(int{step}, std::move(stop)).IgnoreError();
            });
            Settle();
            if (!closed) model.push_back(step);
          } else if (call < 19) {
            const bool timed = call % 2 == 0;
            const absl::StatusOr<int> got = timed ? channel.ReceiveFor(1ms) : channel.TryReceive();
            const Code nothing = timed ? Code::kDeadlineExceeded : Code::kUnavailable;
            EXPECT_EQ(CodeOf(got), !model.empty() ? Code::kOk
                                   : closed       ? Code::kOutOfRange
                                                  : nothing);
            if (!got.ok()) continue;
            EXPECT_EQ(*got, model.front());
            model.pop_front();
          } else if (step > 20) {
            channel.Close();
            closed = true;
            model.resize(std::min(model.size(), capacity));
          }
          EXPECT_EQ(channel.size(), std::min(model.size(), capacity));
        }
      },
      {.schedules = 100});
}

TEST(Channel, AnUnbufferedSendCompletesOnlyIntoAReceiver) {
  ExpectPassBothWays([] {
    Channel<int> channel;
    const Caller sender("sender", [&] { EXPECT_TRUE(channel.Send(7).ok()); });
    Settle();
    EXPECT_FALSE(sender.returned());
    EXPECT_EQ(channel.size(), 0u);
    EXPECT_EQ(channel.Receive().value(), 7);
  });
}

TEST(Channel, AnUnbufferedTrySendNeedsAWaitingReceiver) {
  ExpectPass([] {
    Channel<Box> channel;
    Box box = Boxed(7);
    EXPECT_EQ(channel.TrySend(std::move(box)).code(), Code::kUnavailable);
    const Caller receiver("receiver", [&] { EXPECT_EQ(*channel.Receive().value(), 7); });
    Settle();
    EXPECT_TRUE(channel.TrySend(std::move(box)).ok());  // NOLINT(bugprone-use-after-move)
    EXPECT_EQ(channel.TrySend(Boxed(8)).code(), Code::kUnavailable) << "one receiver took two";
  });
}

TEST(Channel, EachValueArrivesOnceAndInItsSendersOrder) {
  ExpectPassBothWays(
      [] {
        Channel<int> channel(Pick(3));
        std::vector<int> got[2];
        const auto receive = [&](int i) {
          for (auto n = channel.Receive(); n.ok(); n = channel.Receive()) got[i].push_back(*n);
        };
        {
          const std::jthread first(receive, 0), second(receive, 1);
          OnThreads(2, [&](int i) {
            for (int n = i; n < 6; n += 2) EXPECT_TRUE(channel.Send(int{n}).ok());
          });
          channel.Close();
        }
        int times[6] = {};
        for (const std::vector<int>& values : got) {
          int last[2] = {-1, -1};
          for (const int n : values) {
            EXPECT_LT(std::exchange(last[n % 2], n), n);
            ++times[n];
          }
        }
        for (const int count : times) EXPECT_EQ(count, 1);
      },
      kMany);
}

// A send and a receive race with a close, their stops and the receiver's timeout.
TEST(Channel, AValueIsEitherDeliveredOrStaysWithItsSender) {
  ExpectPassBothWays(
      [] {
        Channel<Box> channel(Pick(2));
        std::stop_source stop;
        Box box = Boxed(7);
        absl::Status sent;
        absl::StatusOr<Box> got;
        {
          const std::jthread receiver([&] { got = channel.ReceiveFor(1ms, stop.get_token()); });
          const Duration pause = Pick(2) * 1ms;
          const std::jthread sender([&] {
            SleepFor(pause);
            sent = channel.Send(std::move(box), stop.get_token());
          });
          SleepFor(pause);
          Pick(2) == 0 ? channel.Close() : static_cast<void>(stop.request_stop());
        }
        if (!got.ok()) got = channel.TryReceive();
        EXPECT_EQ(got.ok(), sent.ok());
        EXPECT_EQ(box == nullptr, sent.ok());
        EXPECT_EQ(sent.ok() ? **got : *box, 7);
      },
      {.schedules = 500});
}

TEST(Channel, CloseFailsTheCallsThatWaitAndLetsTheBufferDrain) {
  ExpectPassBothWays(
      [] {
        Channel<int> full(1);
        Channel<int> empty(1);
        EXPECT_TRUE(full.Send(1).ok());
        OnThreads(5, [&](int i) {
          if (i < 2) {
            EXPECT_EQ(full.Send(2).code(), Code::kOutOfRange);
          } else if (i < 4) {
            EXPECT_EQ(CodeOf(empty.Receive()), Code::kOutOfRange);
          } else {
            full.Close();
            empty.Close();
            EXPECT_EQ(full.Receive().value(), 1);
            EXPECT_EQ(CodeOf(full.Receive()), Code::kOutOfRange);
          }
        });
      },
      kMany);
}

TEST(Channel, AStopEndsAWaitWheneverItComes) {
  ExpectPassBothWays(
      [] {
        Channel<int> channel;
        const int call = Pick(3);
        const std::jthread waiter([&](std::stop_token stop) {
          EXPECT_EQ(call == 0   ? channel.Send(1, stop).code()
                    : call == 1 ? CodeOf(channel.Receive(stop))
                                : CodeOf(channel.ReceiveFor(1h, stop)),
                    Code::kCancelled);
        });
      },
      kMany);
}

TEST(Channel, AStoppedCallFailsEvenWhereItCouldGoAhead) {
  Channel<int> channel(2);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(channel.Send(1).ok());
  EXPECT_EQ(channel.Send(2, stop.get_token()).code(), Code::kCancelled);
  EXPECT_EQ(CodeOf(channel.Receive(stop.get_token())), Code::kCancelled);
  EXPECT_EQ(CodeOf(channel.ReceiveFor(1h, stop.get_token())), Code::kCancelled);
  EXPECT_EQ(channel.size(), 1u);
}

TEST(Channel, AfterAStopNoHandOverInvolvesTheCall) {
  ExpectPassBothWays(
      [] {
        Channel<int> in;
        Channel<int> out;
        std::jthread receiver([&](std::stop_token stop) { EXPECT_FALSE(in.Receive(stop).ok()); });
        std::jthread sender([&](std::stop_token stop) { EXPECT_FALSE(out.Send(1, stop).ok()); });
        if (Pick(2) == 0) Settle();
        receiver.request_stop();
        EXPECT_EQ(in.TrySend(1).code(), Code::kUnavailable);
        sender.request_stop();
        EXPECT_EQ(CodeOf(out.TryReceive()), Code::kUnavailable);
      },
      kMany);
}

TEST(Channel, AHandOverJustBeforeAStopStillCounts) {
  ExpectPass(
      [] {
        Channel<int> channel;
        const std::jthread receiver(
            [&](std::stop_token stop) { EXPECT_EQ(channel.Receive(stop).value_or(0), 7); });
        EXPECT_TRUE(channel.Send(7).ok());
      },
      kMany);
}

TEST(Channel, ReceiveForKeepsAnyTimeout) {
  ExpectPass([] {
    Channel<int> channel;
    for (const Duration timeout : {Duration::min(), -1ns, 0ns, Duration(1s)}) {
      EXPECT_EQ(CodeOf(channel.ReceiveFor(timeout)), Code::kDeadlineExceeded);
      EXPECT_EQ(Now(), std::max(timeout, 0ns));
    }
    const Caller sender("sender", [&] {
      SleepFor(24h);
      EXPECT_TRUE(channel.Send(7).ok());
    });
    EXPECT_EQ(channel.ReceiveFor(Duration::max()).value_or(0), 7);
  });
}

// A reply channel carries statuses, which must not be taken for the channel's own errors.
TEST(Channel, CarriesStatusesAndTasksAsValues) {
  Channel<absl::Status> statuses(2);
  EXPECT_TRUE(statuses.Send(absl::OkStatus()).ok());
  EXPECT_TRUE(statuses.Send(absl::InternalError("failed")).ok());
  EXPECT_EQ(statuses.Receive().value_or(absl::UnknownError("lost")), absl::OkStatus());
  EXPECT_EQ(statuses.TryReceive().value_or(absl::OkStatus()), absl::InternalError("failed"));
  EXPECT_EQ(CodeOf(statuses.TryReceive()), Code::kUnavailable);
  statuses.Close();
  EXPECT_EQ(CodeOf(statuses.Receive()), Code::kOutOfRange);

  Channel<absl::StatusOr<int>> results(1);
  EXPECT_TRUE(results.Send(absl::InternalError("failed")).ok());
  const absl::StatusOr<absl::StatusOr<int>> result = results.Receive();
  ASSERT_TRUE(result.ok());
  EXPECT_EQ(CodeOf(*result), Code::kInternal);
  EXPECT_EQ(CodeOf(results.TryReceive()), Code::kUnavailable);

  Channel<absl::AnyInvocable<int()>> tasks(1);
  EXPECT_TRUE(tasks.Send([box = Boxed(7)] { return *box; }).ok());
  EXPECT_EQ(tasks.Receive().value()(), 7);
}

}  // namespace
}  // namespace kata::grader
