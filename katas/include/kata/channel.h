// A Go channel. A stop token and a timeout stand in for `select`.
//
// Values arrive in the order in which they were sent, and a value whose send returned OK is never
// lost. Every method may be called from any thread. The channel may be destroyed once every call on
// it has returned.
//
//                      | can go ahead | would have to wait     | closed
//   -------------------+--------------+------------------------+----------------------------
//   Send               | OK           | blocks                 | kOutOfRange
//   TrySend            | OK           | kUnavailable           | kOutOfRange
//   Receive            | the value    | blocks                 | what is left, then kOutOfRange
//   ReceiveFor         | the value    | then kDeadlineExceeded | likewise
//   TryReceive         | the value    | kUnavailable           | likewise
//
// A call that takes a stop token returns kCancelled if a stop is requested before its hand-over,
// even where it could go ahead. Once request_stop() has returned, no new hand-over involves that
// call; one made just before still counts, and the call returns OK.
//
// Example:
//
//   Channel<int> numbers;
//   std::jthread printer([&](std::stop_token stop) {
//     for (auto n = numbers.Receive(stop); n.ok(); n = numbers.Receive(stop)) std::cout << *n;
//   });
//   absl::Status sent = numbers.Send(42);  // Returns when the value is the printer's.

#ifndef KATA_CHANNEL_H_
#define KATA_CHANNEL_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "absl/functional/any_invocable.h"  // For the tasks that the katas send.
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace kata {

template <typename T>
class Channel {
 public:
  // With no capacity, a send completes only into a receiver.
  explicit Channel(std::size_t capacity = 0) : capacity_(capacity) {}

  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // Both move from `value` only if they return OK.
  absl::Status Send(T&& value, std::stop_token stop = {});
  absl::Status TrySend(T&& value);

  // All three take from the buffer, or else from a sender that waits.
  absl::StatusOr<T> Receive(std::stop_token stop = {});
  absl::StatusOr<T> ReceiveFor(std::chrono::nanoseconds timeout, std::stop_token stop = {});
  absl::StatusOr<T> TryReceive();

  // Fails the sends that wait and all later ones. A second call does nothing.
  void Close();

  // The number of buffered values. Senders that wait do not count.
  std::size_t size() const;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  // One blocking call, on its caller's stack. Whoever completes it moves the value and sets `done`
  // in one critical section, so no value is ever in flight between two threads.
  struct Call {
    std::stop_token stop;
    T* offered = nullptr;       // A sender's value.
    std::optional<T> received;  // A receiver's.
    bool done = false;
    std::condition_variable wake;
  };
  using Line = std::list<Call*>;

  // The stop callback. It takes the lock, so the wake-up cannot fall between a call's last look at
  // its token and its wait, and request_stop() cannot return in the middle of a hand-over.
  struct Interrupt {
    void operator()() const {
      const std::lock_guard lock(channel->mu_);
      call->wake.notify_one();
    }
    Channel* channel;
    Call* call;
  };

  // A receiver's error. In a Channel<absl::Status>, StatusOr would take a bare one for a value.
  struct Error {
    operator absl::Status() const { return status; }  // NOLINT(google-explicit-constructor)
    absl::Status status;
  };

  absl::StatusOr<T> ReceiveUntil(Clock::time_point deadline, std::stop_token stop);

  // These require mu_.
  bool Put(T& value);
  std::optional<T> Take();
  absl::Status Wait(std::unique_lock<std::mutex>& lock, Line& line, Call& call,
                    Clock::time_point deadline);
  static Call* FirstWilling(const Line& line);
  static void Complete(Call& call);

  static absl::Status Cancelled() { return absl::CancelledError("stop requested"); }
  static absl::Status Closed() { return absl::OutOfRangeError("channel is closed"); }

  const std::size_t capacity_;

  // Senders wait only while the buffer is full, and receivers only while it is empty.
  mutable std::mutex mu_;  // Guards the members below, and every Call in a line.
  std::deque<T> buffer_;
  Line senders_;
  Line receivers_;
  bool closed_ = false;
};

template <typename T>
absl::Status Channel<T>::Send(T&& value, std::stop_token stop) {
  Call call;
  call.stop = std::move(stop);
  call.offered = &value;
  // Made before the lock and destroyed after it: both may wait for the callback, which locks.
  const std::stop_callback on_stop(call.stop, Interrupt{this, &call});
  std::unique_lock lock(mu_);
  if (call.stop.stop_requested()) return Cancelled();
  if (closed_) return Closed();
  return Put(value) ? absl::OkStatus() : Wait(lock, senders_, call, kNever);
}

template <typename T>
absl::Status Channel<T>::TrySend(T&& value) {
  const std::lock_guard lock(mu_);
  if (closed_) return Closed();
  return Put(value) ? absl::OkStatus() : absl::UnavailableError("channel is full");
}

template <typename T>
absl::StatusOr<T> Channel<T>::Receive(std::stop_token stop) {
  return ReceiveUntil(kNever, std::move(stop));
}

template <typename T>
absl::StatusOr<T> Channel<T>::ReceiveFor(std::chrono::nanoseconds timeout, std::stop_token stop) {
  const Clock::time_point now = Clock::now();
  // now + nanoseconds::max() would overflow into the past.
  return ReceiveUntil(timeout < kNever - now ? now + timeout : kNever, std::move(stop));
}

template <typename T>
absl::StatusOr<T> Channel<T>::TryReceive() {
  const std::lock_guard lock(mu_);
  if (std::optional<T> value = Take()) return *std::move(value);
  return Error{closed_ ? Closed() : absl::UnavailableError("channel is empty")};
}

template <typename T>
void Channel<T>::Close() {
  const std::lock_guard lock(mu_);
  closed_ = true;
  for (Call* sender : senders_) sender->wake.notify_one();
  for (Call* receiver : receivers_) receiver->wake.notify_one();
}

template <typename T>
std::size_t Channel<T>::size() const {
  const std::lock_guard lock(mu_);
  return buffer_.size();
}

template <typename T>
absl::StatusOr<T> Channel<T>::ReceiveUntil(Clock::time_point deadline, std::stop_token stop) {
  Call call;
  call.stop = std::move(stop);
  const std::stop_callback on_stop(call.stop, Interrupt{this, &call});  // As in Send.
  std::unique_lock lock(mu_);
  if (call.stop.stop_requested()) return Error{Cancelled()};
  if (std::optional<T> value = Take()) return *std::move(value);
  const absl::Status status = Wait(lock, receivers_, call, deadline);
  if (!status.ok()) return Error{status};
  return *std::move(call.received);
}

template <typename T>
bool Channel<T>::Put(T& value) {
  if (Call* receiver = FirstWilling(receivers_)) {
    receiver->received.emplace(std::move(value));
    Complete(*receiver);
    return true;
  }
  if (buffer_.size() == capacity_) return false;
  buffer_.push_back(std::move(value));
  return true;
}

template <typename T>
std::optional<T> Channel<T>::Take() {
  // A waiting sender's value goes in behind the buffered ones, which keeps the order. After Close
  // it stays with its sender, who is about to be told so.
  if (Call* sender = closed_ ? nullptr : FirstWilling(senders_)) {
    buffer_.push_back(std::move(*sender->offered));
    Complete(*sender);
  }
  if (buffer_.empty()) return std::nullopt;
  std::optional<T> value(std::in_place, std::move(buffer_.front()));
  buffer_.pop_front();
  return value;
}

template <typename T>
absl::Status Channel<T>::Wait(std::unique_lock<std::mutex>& lock, Line& line, Call& call,
                              Clock::time_point deadline) {
  const auto place = line.insert(line.end(), &call);
  const auto decided = [&] { return call.done || closed_ || call.stop.stop_requested(); };
  if (deadline == kNever) {
    call.wake.wait(lock, decided);
  } else {
    call.wake.wait_until(lock, deadline, decided);
  }
  line.erase(place);
  // First of all: a hand-over that raced with a stop, a close or the deadline has happened, and to
  // report an error now would lose the value.
  if (call.done) return absl::OkStatus();
  if (call.stop.stop_requested()) return Cancelled();
  return closed_ ? Closed() : absl::DeadlineExceededError("no value in time");
}

// A call that is done or cancelled stays in its line until its own thread runs again.
template <typename T>
typename Channel<T>::Call* Channel<T>::FirstWilling(const Line& line) {
  for (Call* call : line) {
    if (!call->done && !call->stop.stop_requested()) return call;
  }
  return nullptr;
}

template <typename T>
void Channel<T>::Complete(Call& call) {
  call.done = true;
  call.wake.notify_one();  // Under the lock: after it, the caller may return and destroy `wake`.
}

}  // namespace kata

#endif  // KATA_CHANNEL_H_
