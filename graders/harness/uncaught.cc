// Compiled without unwind tables, so the search for a handler ends at this frame.

namespace kata::grader {

void CallUncaught(void (*body)()) { body(); }

}  // namespace kata::grader
