// A check's hold on the object under test.

#ifndef GRADERS_HARNESS_SUBJECT_H_
#define GRADERS_HARNESS_SUBJECT_H_

#include <utility>

#include "harness/adapter.h"
#include "harness/scenario.h"

namespace kata::grader {

// The address of the solution's KATA_FACTORY function.
void* SolutionFactory();

// `Interface` is the kata's abstract class, and `Interface::Factory` the type of its factory.
// Declare a Subject after everything that its tasks use, and before the Callers that use it.
template <typename Interface>
class Subject {
 public:
  template <typename... Args>
  explicit Subject(Args&&... args) {
    const Call call("the constructor");
    object_ = reinterpret_cast<typename Interface::Factory*>(SolutionFactory())(
        std::forward<Args>(args)...);
  }
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  // The check has stopped the object by now, so none of its threads may be left.
  ~Subject() {
    if (object_ != nullptr) {
      ExpectNoThreadsLeft(grace_);
      DestroyNow();
    }
    ExpectNoThreadsLeft(grace_);
  }

  Interface* operator->() const { return object_; }
  Interface& operator*() const { return *object_; }

  // How long the solution's threads have to end, where the rules give them time.
  void set_grace(Duration grace) { grace_ = grace; }

  // Runs the solution's destructor without first waiting for its threads to end.
  void DestroyNow() {
    const Call call("the destructor");
    delete std::exchange(object_, nullptr);
  }

 private:
  Interface* object_ = nullptr;
  Duration grace_{};
};

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_SUBJECT_H_
