// Finds a short way to the failure of one schedule.

#ifndef GRADERS_HARNESS_REPLAY_H_
#define GRADERS_HARNESS_REPLAY_H_

#include <json/value.h>

#include "harness/supervisor.h"

namespace kata::grader {

// Runs the job's one schedule with a trace. If it fails, the run that is returned fails in the same
// way, with as few thread switches and spurious wake-ups as a short search can get it down to.
Remains Simplify(Job job);

// The threads and events of a traced run, each at its line in the candidate's files.
Json::Value TraceOf(const Remains& remains);

}  // namespace kata::grader

#endif  // GRADERS_HARNESS_REPLAY_H_
