// No mutex at all. Jobs form a linked list that only grows; workers spin to move a cursor along it,
// and a job's atomic state publishes its outcome. A spin lock guards the index of ids.
//
// Breaks: S11 C5

#ifndef KATA_SCHEDULER_H_
#define KATA_SCHEDULER_H_

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kata/job.h"

namespace kata {

class Scheduler {
 public:
  Scheduler(Processor& processor, int threads) : processor_(processor) {
    for (int n = std::max(threads, 1); n > 0; --n) spinners_.emplace_back([this] { Spin(); });
  }

  ~Scheduler() { Close(); }

  JobId Enqueue(std::string payload) {
    auto node = std::make_unique<Node>();
    node->payload = std::move(payload);
    Node* const added = node.get();
    LockIndex();
    JobId id = "node/" + std::to_string(index_.size());
    index_.emplace(id, std::move(node));
    index_busy_.clear();
    tail_.exchange(added)->next = added;
    return id;
  }

  absl::StatusOr<JobStatus> Status(const JobId& id) const {
    LockIndex();
    const Node* node = index_.contains(id) ? index_.at(id).get() : nullptr;
    index_busy_.clear();
    if (node == nullptr) return absl::NotFoundError("not in the index");
    JobStatus status;
    status.state = node->state;
    if (status.state == JobState::kDone) status.result = node->result;
    if (status.state == JobState::kFailed) status.error = node->error;
    return status;
  }

  void Close() {
    closed_ = true;
    spinners_.clear();
  }

 private:
  struct Node {
    std::string payload;
    std::string result;
    absl::Status error;
    std::atomic<JobState> state = JobState::kQueued;
    std::atomic<Node*> next = nullptr;
  };

  void LockIndex() const {
    while (index_busy_.test_and_set()) std::this_thread::yield();
  }

  void Spin() {
    while (!closed_ || taken_ != tail_) {
      Node* last = taken_;
      Node* node = last->next;
      if (node != nullptr && taken_.compare_exchange_strong(last, node)) {
        Run(*node);
      } else {
        std::this_thread::yield();
      }
    }
  }

  void Run(Node& node) {
    node.state = JobState::kRunning;
    const absl::StatusOr<std::string> outcome = processor_.Process(node.payload);
    node.result = outcome.value_or("");
    node.error = outcome.status();
    node.state = outcome.ok() ? JobState::kDone : JobState::kFailed;
  }

  Processor& processor_;
  Node head_;
  std::atomic<Node*> taken_ = &head_;
  std::atomic<Node*> tail_ = &head_;
  std::atomic<bool> closed_ = false;
  mutable std::atomic_flag index_busy_;
  std::unordered_map<JobId, std::unique_ptr<Node>> index_;
  std::vector<std::jthread> spinners_;
};

}  // namespace kata

#endif  // KATA_SCHEDULER_H_
