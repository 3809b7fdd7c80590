// What a right solution may do with the libraries, whose own code the sanitizer cannot see.

#include <unistd.h>

#include <atomic>
#include <exception>
#include <future>
#include <iostream>
#include <latch>
#include <memory>
#include <mutex>
#include <random>
#include <semaphore>
#include <sstream>
#include <stdexcept>
#include <syncstream>

#include "absl/container/flat_hash_map.h"
#include "absl/random/random.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "tests/grading.h"

namespace kata::grader {
namespace {

constexpr const char* kLongText = "a message too long for a string's own bytes";

// Gives each of three threads a copy, and keeps none, so that any of them may drop the last.
template <typename T, typename Use>
void ShareOut(T value, const Use& use) {
  std::vector<T> copies(3, value);
  value = T();
  OnThreads(3, [&](int i) {
    T mine = std::exchange(copies[i], T());
    use(mine);
  });
}

TEST(AbslStatus, CopiesOfOneMayBeUsedOnManyThreads) {
  ExpectPassBothWays([] {
    ShareOut(absl::InternalError(kLongText), [](const absl::Status& status) {
      const absl::StatusOr<int> result = status;
      EXPECT_EQ(result.status(), absl::InternalError(kLongText));
      EXPECT_TRUE(Contains(result.status().ToString(), kLongText));
    });
  });
}

TEST(AbslStatus, EachCopyMayReadAndChangeItsPayloads) {
  ExpectPassBothWays([] {
    absl::Status error = absl::InternalError(kLongText);
    error.SetPayload("first", absl::Cord(kLongText));
    ShareOut(std::move(error), [](absl::Status& status) {
      const absl::Cord payload = status.GetPayload("first").value();
      std::this_thread::yield();
      status.SetPayload("second", payload);
      EXPECT_TRUE(status.ErasePayload("first"));
      status = absl::OkStatus();
      EXPECT_EQ(std::string(payload), kLongText);
    });
  });
}

TEST(AbslStatus, AssigningToOneOnTwoThreadsIsARace) {
  KATA_NEEDS_RACE_DETECTOR();
  ExpectCaught("race", "a data race", [] {
    absl::Status first_error;
    OnThreads(2, [&](int) { first_error.Update(absl::InternalError("failed")); });
  });
}

TEST(AbslStatus, ReadingOneWhileItIsAssignedIsARace) {
  KATA_NEEDS_RACE_DETECTOR();
  ExpectCaught("race", "a data race", [] {
    absl::Status error = absl::InternalError(kLongText);
    const std::jthread reader([&] { EXPECT_NE(absl::Status(error).ToString(), ""); });
    error = absl::OkStatus();
  });
}

TEST(AbslCord, CopiesOfOneMayBeUsedOnManyThreads) {
  ExpectPassBothWays([] {
    ShareOut(absl::Cord(std::string(10'000, 'x')), [](absl::Cord& cord) {
      EXPECT_EQ(*cord.char_begin(), 'x');
      std::this_thread::yield();
      cord.Append(kLongText);
      EXPECT_EQ(std::string(cord), std::string(10'000, 'x') + kLongText);
    });
  });
}

template <bool kLocked>
void FillMap() {
  std::mutex mu;
  absl::flat_hash_map<std::string, int> map;
  OnThreads(2, [&](int i) {
    for (int n = 0; n < 20; ++n) {
      const auto lock = kLocked ? std::unique_lock(mu) : std::unique_lock<std::mutex>();
      map[absl::StrCat("job-", i, "-", n)] = n;
    }
  });
  EXPECT_EQ(map.size(), 40u);
}

TEST(AbslHashMap, MayBeSharedUnderALock) { ExpectPassBothWays(FillMap<true>); }

TEST(AbslHashMap, WithoutOneIsARace) {
  KATA_NEEDS_RACE_DETECTOR();
  ExpectCaught("race", "a data race", FillMap<false>);
}

TEST(Exception, ThreadsMayShareOne) {
  ExpectPassBothWays([] {
    ShareOut(std::make_exception_ptr(std::runtime_error(kLongText)), [](std::exception_ptr& error) {
      try {
        std::rethrow_exception(std::exchange(error, nullptr));
      } catch (const std::exception& caught) {
        std::this_thread::yield();
        EXPECT_EQ(std::string(caught.what()), kLongText);
      }
    });
  });
}

TEST(Exception, ABrokenPromiseReachesItsFuture) {
  ExpectPassBothWays([] {
    std::promise<int> promise;
    std::future<int> future = promise.get_future();
    const std::jthread dropper([](std::promise<int> /*dropped*/) {}, std::move(promise));
    std::error_code seen;
    try {
      future.get();
    } catch (const std::future_error& error) {
      seen = error.code();
    }
    EXPECT_EQ(seen, std::future_errc::broken_promise);
  });
}

TEST(SharedPointer, AnyOwnerMayBeTheLast) {
  ExpectPassBothWays([] {
    auto text = std::make_shared<std::string>(kLongText);
    const std::weak_ptr<std::string> weak = text;
    const std::jthread watcher([weak] {
      const std::shared_ptr<std::string> seen = weak.lock();
      EXPECT_TRUE(seen == nullptr || *seen == kLongText);
    });
    ShareOut(std::move(text), [](const auto& mine) { EXPECT_EQ(*mine, kLongText); });
  });
}

TEST(SharedPointer, AnAtomicOneMayBeSwapped) {
  ExpectPassBothWays([] {
    std::atomic<std::shared_ptr<int>> current(std::make_shared<int>(1));
    OnThreads(2, [&](int) {
      EXPECT_GT(*current.load(), 0);
      current.store(std::make_shared<int>(2));
    });
  });
}

// As a SubmitWait does with the reply slot on its stack.
template <typename Signal, typename Send, typename Await>
void DestroyOnceSignalled(int initial, Send send, Await await) {
  auto signal = std::make_unique<Signal>(initial);
  int reply = 0;
  const std::jthread worker([&, &signal = *signal] {
    reply = 1;
    send(signal);
  });
  await(*signal);
  signal.reset();
  EXPECT_EQ(reply, 1);
}

TEST(ReplySlot, ItsWaiterMayDestroyIt) {
  ExpectPassBothWays([] {
    DestroyOnceSignalled<std::binary_semaphore>(
        0, [](auto& done) { done.release(); }, [](auto& done) { done.acquire(); });
    DestroyOnceSignalled<std::counting_semaphore<>>(
        0, [](auto& done) { done.release(); },
        [](auto& done) {
          while (!done.try_acquire_for(1h)) {
          }
        });
    DestroyOnceSignalled<std::latch>(
        1, [](auto& done) { done.count_down(); }, [](auto& done) { done.wait(); });
  });
}

TEST(Streams, ThreadsMayFormatAndPrint) {
  ExpectPassBothWays([] {
    OnThreads(3, [](int i) {
      std::ostringstream line;
      line << "worker " << i << ' ' << 0.5 << ' ' << std::this_thread::get_id() << std::endl;
      std::cout << line.str() << i << std::endl;
      std::cerr << absl::FormatTime(absl::Now()) << absl::StrFormat("%d %.1f", i, 0.5) << '\n';
      std::osyncstream(std::cout) << i << '\n';
      EXPECT_TRUE(line.str().starts_with(absl::StrCat("worker ", i, " ", 0.5)));
    });
  });
}

TEST(Random, ThreadsMayHaveGeneratorsOfTheirOwn) {
  ExpectPassBothWays([] {
    std::uint64_t drawn[3] = {};
    OnThreads(3, [&](int i) {
      thread_local std::mt19937_64 generator(std::random_device{}());
      absl::BitGen bits;
      drawn[i] = i == 0 ? absl::Uniform<std::uint64_t>(bits) : generator();
    });
    EXPECT_TRUE(drawn[0] != drawn[1] && drawn[1] != drawn[2]);
  });
}

TEST(Random, TheDeviceFollowsTheSeed) {
  const auto drawn = [](std::uint64_t seed) {
    return Grade([] { ADD_FAILURE() << std::random_device()(); }, {.first_seed = seed}).message;
  };
  EXPECT_EQ(drawn(5), drawn(5));
  EXPECT_NE(drawn(5), drawn(6));
}

TEST(Cores, TheirNumberIsTheChecks) {
  ExpectPass([] {
    sim::SetCores(17);
    EXPECT_EQ(std::thread::hardware_concurrency(), 17u);
    EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), 17);
  });
}

}  // namespace
}  // namespace kata::grader
