// What a kata's adapter includes. The adapter is the only code that is compiled with the solution,
// after every edit, so it stays thin: it puts the solution's class behind the kata's abstract
// interface, in a module that the prebuilt grader loads.

#ifndef GRADERS_HARNESS_ADAPTER_H_
#define GRADERS_HARNESS_ADAPTER_H_

namespace kata::grader {

// Marks a call into the solution for as long as it lives. Reports and replays name the call.
class __attribute__((visibility("default"))) Call {
 public:
  explicit Call(const char* name);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

 private:
  const char* name_;
  const char* outer_;
};

}  // namespace kata::grader

// Fails the build, naming the declaration that the solution lacks, unless `condition` holds.
#define KATA_REQUIRE(declaration, ...) \
  static_assert(__VA_ARGS__, "kata interface: " declaration " :kata interface")

// Begins the function that makes the object: `KATA_FACTORY(Pool, int workers) { return new ...; }`.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KATA_FACTORY(Interface, ...) \
  extern "C" __attribute__((visibility("default"))) Interface* KataFactory(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // GRADERS_HARNESS_ADAPTER_H_
