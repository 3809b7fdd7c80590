#ifndef GRADERS_SUPPORT_JSON_H_
#define GRADERS_SUPPORT_JSON_H_

#include <json/value.h>

#include <string>

namespace kata {

// One line of ASCII, whatever bytes the strings hold.
std::string ToJson(const Json::Value& value);

// Null if the text is not JSON.
Json::Value FromJson(const std::string& text);

}  // namespace kata

#endif  // GRADERS_SUPPORT_JSON_H_
