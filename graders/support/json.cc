#include "support/json.h"

#include <json/reader.h>
#include <json/writer.h>

#include <sstream>

#include "support/files.h"

namespace kata {

std::string ToJson(const Json::Value& value) {
  Json::StreamWriterBuilder builder;
  builder["indentation"] = "";
  builder["enableYAMLCompatibility"] = true;  // A space after each colon.
  std::string text = Json::writeString(builder, value) + "\n";
  ReplaceAll(text, "\x7f", "\\u007f");  // The one control character that JsonCpp leaves.
  return text;
}

Json::Value FromJson(const std::string& text) {
  Json::CharReaderBuilder builder;
  Json::CharReaderBuilder::strictMode(&builder.settings_);
  std::istringstream stream(text);
  Json::Value value;
  try {
    return Json::parseFromStream(builder, stream, &value, nullptr) ? value : Json::Value();
  } catch (const Json::Exception&) {  // Nested too deeply.
    return {};
  }
}

}  // namespace kata
