#include "list_json.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "text.h"

namespace gangway {
namespace {

using Json = nlohmann::json;

constexpr int kJsonVersion = 1;

// A name that is not UTF-8 gets U+FFFD here, and is exact in its row's `line`.
std::string JsonText(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Null if JSON cannot hold it.
Json ConstantJson(const DeclaredValue& value) {
  if (const double* number = std::get_if<double>(&value); number && !std::isfinite(*number)) {
    return {{"float", std::isnan(*number) ? "nan" : *number < 0 ? "-inf" : "inf"}};
  }
  const Json json = std::visit([](const auto& each) { return Json(each); }, value);
  return Json::parse(JsonText(json)) == json ? json : Json();
}

class JsonWriter {
 public:
  explicit JsonWriter(const NativeMethods& natives) : natives_(natives) {
    for (const auto& header : natives.headers) {
      for (const HeaderFunction& function : header->functions) {
        homes_[&function] = header.get();
        if (function.refusal.empty()) names_[function.symbol].insert(function.method.name);
      }
    }
  }

  // A row at a time, since there may be millions.
  Status Write(TextWriter& out) {
    for (const auto& [name, function] : natives_.declarations) {
      declarations_[name] = Declaration(*function);
    }
    for (const auto& header : natives_.headers) AddOwnDeclarations(*header);
    while (!pending_.empty()) AddNextRecord();
    if (!conflict_.empty()) return Error{conflict_};
    for (const auto& [name, cause] : natives_.refusals) tables_["left_out"][name] = cause;

    const Json target = natives_.headers.empty() ? Json() : Json(Name(natives_.headers[0]->target));
    out << "{\"version\":" << JsonText(kJsonVersion) << ",\"target\":" << JsonText(target)
        << ",\n\"rows\":[";
    for (const Method& method : natives_.methods) {
      out << (&method == natives_.methods.data() ? "\n" : ",\n") << JsonText(Row(method));
    }
    out << "\n]";
    for (const char* const table : {"records", "enums", "constants", "left_out"}) {
      out << ",\n\"" << table << "\":{";
      const char* separator = "\n";
      for (const auto& [name, value] : tables_[table]) {
        out << std::exchange(separator, ",\n") << JsonText(name) << ":" << JsonText(value);
      }
      out << "\n}";
    }
    out << "}\n";
    return {};
  }

 private:
  Json Row(const Method& method) {
    const Modifiers& modifiers = method.modifiers;
    const Form form = method.form();
    Json row = {{"line", ToString(method)},
                {"form", form == Form::kMethod   ? "method"
                         : form == Form::kUpcall ? "upcall"
                                                 : "function"},
                {"name", method.name},
                {"signature", method.descriptor},
                {"kind", Name(modifiers.kind)},
                {"errno", modifiers.captures_errno}};
    if (form == Form::kMethod) {
      row["class"] = method.class_name;
      row["static"] = modifiers.is_static;
      row["synchronized"] = modifiers.is_synchronized;
      return row;
    }
    if (modifiers.convention != CConvention::kDefault)
      row["convention"] = Name(modifiers.convention);
    if (form == Form::kFunction) row["address"] = "symbol";
    const auto declared = declarations_.find(method.name);
    if (declared != declarations_.end()) row.update(declared->second);
    return row;
  }

  Json Declaration(const HeaderFunction& function) {
    using enum HeaderFunction::Address;
    const HeaderContents& home = *homes_.at(&function);
    Json row;
    if (function.address != kSymbol && !function.method.modifiers.is_upcall) {
      row["address"] = function.address == kWrapper ? "wrapper" : "pointer";
    }
    row["c_name"] = function.method.name;
    if (function.owner.empty() && !function.macros.empty()) row["macros"] = function.macros;
    for (const std::string& other : names_[function.symbol]) {
      if (other != function.method.name) row["other_names"].push_back(other);
    }
    if (!function.owner.empty()) row["owner"] = function.owner;
    row["file"] = function.file;
    row["file_line"] = function.line;
    row["result"] = TypeJson(function.result, home);
    Json& parameters = row["parameters"] = Json::array();
    for (const DeclaredPart& each : function.parameters) parameters.push_back(Part(each, home));
    return row;
  }

  Json Part(const DeclaredPart& part, const HeaderContents& home) {
    return {{"name", part.name.empty() ? Json() : Json(part.name)},
            {"type", TypeJson(part.type, home)}};
  }

  Json TypeJson(const DeclaredType& type, const HeaderContents& home) {
    using enum DeclaredType::Kind;
    constexpr const char* kKinds[] = {"other", "void",   "value", "pointer",
                                      "array", "record", "enum",  "function"};
    Json json = {{"kind", kKinds[static_cast<int>(type.kind)]},
                 {"c", type.spelling},
                 {"const", type.is_const}};
    if (!type.listed.empty()) json["as"] = type.listed;
    if (type.alignment > 0) json["alignment"] = type.alignment;
    if (!type.name.empty()) json["name"] = type.name;
    if (!type.inner.empty())
      json[type.kind == kArray ? "of" : "to"] = TypeJson(type.inner[0], home);
    if (type.kind == kArray) json["count"] = type.count ? Json(*type.count) : Json();
    if (type.kind == kRecord) WantRecord(type.name, home);
    if (type.kind == kEnum) AddEnum(type.name, home);
    return json;
  }

  void AddOwnDeclarations(const HeaderContents& header) {
    for (const auto& [name, record] : header.records) {
      if (record.is_own) WantRecord(name, header);
    }
    for (const auto& [name, values] : header.enums) {
      if (values.is_own) AddEnum(name, header);
    }
    for (const auto& [name, value] : header.constants) {
      if (Json json = ConstantJson(value); !json.is_null()) Add("constants", name, std::move(json));
    }
  }

  void AddEnum(const std::string& name, const HeaderContents& home) {
    if (!seen_.emplace(&home, name).second) return;
    const DeclaredEnum& declared = home.enums.at(name);
    Json values = Json::array();
    for (const auto& [each, value] : declared.values) {
      values.push_back({{"name", each}, {"value", ConstantJson(value)}});
    }
    Add("enums", name, {{"as", declared.listed}, {"values", std::move(values)}});
  }

  void WantRecord(const std::string& name, const HeaderContents& home) {
    if (seen_.emplace(&home, name).second) pending_.emplace_back(&home, name);
  }

  void AddNextRecord() {
    const auto [home, name] = std::move(pending_.back());
    pending_.pop_back();
    const DeclaredRecord& record = home->records.at(name);
    Json json = {{"union", record.is_union}};
    if (!record.doubt.empty()) json["left_out"] = record.doubt;
    if (record.size < 0 || !record.doubt.empty()) {  // Another header may complete it.
      tables_["records"].try_emplace(name, std::move(json));
      return;
    }
    json["size"] = record.size;
    json["alignment"] = record.alignment;
    Json& fields = json["fields"] = record.has_fields ? Json::array() : Json();
    for (const DeclaredPart& each : record.fields) {
      Json& field = fields.emplace_back(Part(each, *home));
      field["offset"] = each.bit_offset / 8;
      if (each.bit_width) field.update({{"bit", each.bit_offset % 8}, {"width", *each.bit_width}});
    }
    if (!tables_["records"][name].contains("size")) tables_["records"].erase(name);
    Add("records", name, std::move(json));
  }

  void Add(const std::string& table, const std::string& name, Json value) {
    const auto [entry, is_new] = tables_[table].try_emplace(name, value);
    if (is_new || Essence(entry->second) == Essence(std::move(value))) return;
    conflict_ = "the headers give " + Quoted(name) + " two meanings: list them apart";
  }

  // Without the spellings, which depend on the way by which a header was reached.
  static Json Essence(Json value) {
    if (value.is_object()) value.erase("c");
    if (!value.is_structured()) return value;
    for (Json& inner : value) inner = Essence(std::move(inner));
    return value;
  }

  const NativeMethods& natives_;
  std::map<const HeaderFunction*, const HeaderContents*> homes_;
  std::map<std::string, std::set<std::string>> names_;  // In C, of each symbol.
  std::set<std::pair<const HeaderContents*, std::string>> seen_;
  std::vector<std::pair<const HeaderContents*, std::string>> pending_;
  std::map<std::string, std::map<std::string, Json>> tables_;
  std::map<std::string, Json> declarations_;
  std::string conflict_;
};

}  // namespace

Status WriteJson(const NativeMethods& natives, TextWriter& out) {
  return JsonWriter(natives).Write(out);
}

}  // namespace gangway
