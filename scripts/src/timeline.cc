#include "timeline.h"

#include <algorithm>
#include <cstdio>
#include <set>

#include "support/files.h"
#include "terminal.h"

namespace kata::cli {
namespace {

// What an event adds to its line, if anything.
std::string Effect(const Json::Value& event, const std::vector<std::string>& threads) {
  const std::string op = event["op"].asString();
  std::string text = event["text"].asString();
  const int other = event["other"].asInt();
  const std::string whom =
      other >= 0 && other < static_cast<int>(threads.size()) ? threads[other] : "nobody";
  if (op == "note") return text;
  if (op == "call") return "calls " + text;
  if (op == "return") return text + " returns";
  if (op == "spawn") return "starts " + whom;
  if (op == "exit") return "ends";
  if (op == "notify") return "wakes " + whom;
  if (op == "load" && !text.empty()) return "reads " + text;
  if (op == "timeout") return text == "the end of a sleep" ? "wakes" : "times out";
  if (op == "spurious") return "wakes spuriously";
  if (op == "exchange fails") return "fails spuriously";
  if (op == "wake") return text == "a mutex" ? "gets the lock" : "wakes";
  if (op != "block") return "";
  if (text == "the end of a sleep") return "sleeps";
  if (text == "a mutex") return "waits for the lock";
  if (other >= 0) return "waits for " + whom;
  return event["by_check"].asBool() || !event.isMember("line") ? "waits for " + text : "waits";
}

void AddEffect(Row& row, const std::string& effect) {
  if (effect.empty() || row.effect.ends_with(effect) || Width(row.effect) > 60) return;
  if (effect == "wakes nobody" && Contains(row.effect, "wakes ")) return;
  row.effect += (row.effect.empty() ? "" : ", ") + effect;
}

bool SameStep(const Row& a, const Row& b) {
  return a.thread == b.thread && a.place == b.place && a.effect == b.effect;
}

// A lock that is taken or dropped in the midst of a thread's turn tells nothing. A line that locks
// inside a call, such as a send to a channel, does.
std::vector<Row> WithoutQuietLocks(const std::vector<Row>& rows) {
  std::vector<Row> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    const bool midst = i > 0 && i + 1 < rows.size() && rows[i - 1].thread == row.thread &&
                       rows[i + 1].thread == row.thread;
    const bool locks = Contains(row.code, "lock") || Contains(row.code, "Lock");
    if (!midst || !locks || !row.effect.empty() || row.atomic) kept.push_back(row);
  }
  return kept;
}

// A loop that polls or spins shows once.
std::vector<Row> FoldRepeats(const std::vector<Row>& rows) {
  constexpr std::size_t kLongestCycle = 12;
  std::vector<Row> folded;
  for (std::size_t at = 0; at < rows.size();) {
    std::size_t length = 1;
    std::size_t times = 1;
    for (std::size_t cycle = 1; cycle <= kLongestCycle && times == 1; ++cycle) {
      std::size_t same = 0;
      while (at + cycle + same < rows.size() && SameStep(rows[at + same], rows[at + cycle + same]))
        ++same;
      if (same / cycle >= 2) {
        length = cycle;
        times = 1 + same / cycle;
      }
    }
    for (std::size_t i = 0; i < length; ++i) folded.push_back(rows[at + i]);
    if (times > 1) {
      folded.push_back(
          {.time = rows[at].time,
           .effect =
               (length == 1 ? "the last row" : "the last " + std::to_string(length) + " rows") +
               ", " + Counted(static_cast<std::int64_t>(times) - 1, "more time")});
    }
    at += length * times;
  }
  return folded;
}

}  // namespace

Timeline FoldTrace(const Json::Value& trace, const Json::Value& check, const std::string& source) {
  Timeline timeline;
  for (const Json::Value& name : trace["threads"]) timeline.threads.push_back(name.asString());
  std::vector<Row> rows;
  if (trace["dropped"].asInt() > 0)
    rows.push_back({.effect = "the start of this long schedule is not kept"});
  const std::string own_file = RealPath(source);
  for (const Json::Value& event : trace["events"]) {
    const std::string op = event["op"].asString();
    Row row = {.thread = event["thread"].asInt(), .time = event["time"].asInt64()};
    const std::string effect = Effect(event, timeline.threads);
    const bool checks_own =
        op == "note" || op == "call" || op == "return" || event["by_check"].asBool();
    if (event.isMember("line") && !checks_own) {
      const std::string file = event["file"].asString();
      row.place = (file == own_file ? "" : file.substr(file.rfind('/') + 1) + ":") +
                  event["line"].asString();
      row.code = Trim(event["code"].asString().substr(0, event["code"].asString().find(" //")));
    }
    // An unlock is mostly a closing brace, and the check's own waking up is plain from what it does
    // next.
    const bool wakes = op == "wake" || op == "timeout" || op == "spurious";
    if ((op == "unlock" && !Contains(row.code, "nlock")) ||
        (row.place.empty() && (effect.empty() || wakes || effect == "wakes nobody")))
      continue;
    if (row.code == "}" && effect.empty()) continue;
    const bool continues = !rows.empty() && rows.back().thread == row.thread &&
                           rows.back().place == row.place && rows.back().time == row.time &&
                           (!row.place.empty() || Width(rows.back().effect + effect) < 56);
    if (!continues) rows.push_back(row);
    AddEffect(rows.back(), effect);
    rows.back().atomic = rows.back().atomic || op == "load" || op == "store";
  }
  timeline.rows = FoldRepeats(WithoutQuietLocks(rows));
  const std::string kind = check["kind"].asString();
  const bool everyones = kind == "deadlock" || kind == "leak";
  timeline.rows.push_back({.thread = everyones ? -1 : trace["last_thread"].asInt(),
                           .time = trace["time"].asInt64(),
                           .effect = kind == "assertion"  ? "the check fails here"
                                     : kind == "race"     ? "the data race is found here"
                                     : kind == "leak"     ? "leak: a thread is still alive"
                                     : kind == "deadlock" ? "deadlock: nothing more happens"
                                                          : kind + " here",
                           .failing = true});
  return timeline;
}

std::vector<int> Timeline::Lanes() const {
  std::set<int> lanes;
  for (const Row& row : rows) {
    if (row.thread >= 0 && row.thread < static_cast<int>(threads.size())) lanes.insert(row.thread);
  }
  return {lanes.begin(), lanes.end()};
}

void KeepLastRows(Timeline& timeline, std::size_t count) {
  std::vector<Row>& rows = timeline.rows;
  if (rows.size() <= count + 1) return;
  const auto dropped = static_cast<std::ptrdiff_t>(rows.size() - count);
  rows.erase(rows.begin(), rows.begin() + dropped);
  rows.insert(rows.begin(), {.time = rows.front().time,
                             .effect = Counted(dropped, "earlier row") + "; --all shows them"});
}

std::string Moment(std::int64_t nanoseconds) {
  const bool seconds = nanoseconds >= 10'000'000'000;
  char text[32];
  std::snprintf(text, sizeof(text), "%.10g %s",
                static_cast<double>(nanoseconds) / (seconds ? 1e9 : 1e6), seconds ? "s" : "ms");
  return text;
}

// A row has one cell, so a cell may run on under the columns to its right.
std::string AsTable(const Timeline& timeline) {
  const std::vector<int> lanes = timeline.Lanes();
  std::size_t time_width = 6;
  for (const Row& row : timeline.rows)
    time_width = std::max(time_width, Moment(row.time).size() + 2);
  const std::size_t most =
      std::clamp<std::size_t>((Columns() - 44) / std::max<std::size_t>(lanes.size(), 1), 4, 20);
  std::string header = Pad("time", time_width);
  std::vector<std::size_t> widths;
  for (const int lane : lanes) {
    std::string name = timeline.threads[lane];
    if (Width(name) >= most && name.starts_with("thread ")) name = "t" + name.substr(7);
    widths.push_back(std::min(most, std::max<std::size_t>(Width(name) + 2, 10)));
    header += lane == lanes.back() ? name : Pad(Cut(name, most - 1), widths.back());
  }
  std::string table = Paint(Ink::kBold, header) + "\n";
  std::int64_t time = -1;
  for (const Row& row : timeline.rows) {
    table += Pad(row.time == time ? "" : Moment(row.time), time_width);
    time = row.time;
    std::string guides;
    for (std::size_t i = 0; i < lanes.size() && lanes[i] < row.thread; ++i)
      guides += Pad("│", widths[i]);
    if (!guides.empty()) table += Paint(Ink::kDim, guides);
    const std::string effect = Harmless(row.effect);
    if (row.failing) {
      table += Paint(Ink::kRed, "✗ " + effect);
    } else if (row.thread < 0) {
      table += Paint(Ink::kDim, "… " + effect);
    } else if (row.place.empty()) {
      table += Paint(Ink::kCyan, effect);
    } else {
      const std::size_t used =
          time_width + Width(guides + row.place) + 2 + (effect.empty() ? 0 : Width(effect) + 4);
      table += Paint(Ink::kDim, Harmless(row.place) + ":") + " " +
               Cut(Harmless(row.code), std::max(Columns(), used + 24) - used);
      if (!effect.empty()) table += "  " + Paint(Ink::kYellow, "→ " + effect);
    }
    table += "\n";
  }
  return table;
}

}  // namespace kata::cli
