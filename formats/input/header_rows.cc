#include "header_rows.h"

#include <algorithm>
#include <cctype>

#include "text.h"

namespace gangway {
namespace {

// The signature with each scalar that has the target's size under the name of that size.
std::string WithFixedSizes(std::string_view signature, Target target) {
  std::string text;
  while (!signature.empty()) {
    const auto* const end =
        std::ranges::find_if(signature, [](unsigned char c) { return std::isalnum(c) == 0; });
    const std::string_view word = signature.substr(0, std::max<size_t>(end - signature.begin(), 1));
    signature.remove_prefix(word.size());
    const char* const letter = word == "long" || word == "isize"    ? "i"
                               : word == "ulong" || word == "usize" ? "u"
                                                                    : nullptr;
    text += letter ? letter + std::to_string(8 * CType::Parse(word)->SizeOn(target))
                   : std::string(word);
  }
  return text;
}

bool AgreesWith(const Method& listed, const Method& declared, Target target) {
  return listed.modifiers.convention == declared.modifiers.convention &&
         Prototype(WithFixedSizes(listed.descriptor, target)) ==
             Prototype(WithFixedSizes(declared.descriptor, target));
}

std::string PlaceOf(const HeaderFunction& function) {
  return OneLine(function.file) + ":" + std::to_string(function.line);
}

}  // namespace

// Patterns see a function's name in C, and its row has its symbol.
Result<size_t> HeaderRows::AddHeader(HeaderContents contents) {
  headers_.push_back(std::make_shared<const HeaderContents>(std::move(contents)));
  size_t count = 0;
  for (const HeaderFunction& function : headers_.back()->functions) {
    const Declared declared = {headers_.back().get(), &function};
    by_name_.emplace(function.method.name, declared);
    by_symbol_.emplace(function.symbol, declared);
    for (const std::string& macro : function.macros) {
      if (function.owner.empty()) by_macro_.emplace(macro, declared);
    }
    if (!function.is_own && !selector_.IsIncludedByName(function)) continue;
    ++count;
    if (!selector_.Keeps(function.method, &function)) continue;
    // Also for one that is left out, whose note then tells why a pattern had no effect.
    Method row = function.method;
    if (Status status = selector_.Adjust(row, &function); !status) return status.error();
    Status fit = function.refusal.empty() ? Status() : Error{function.refusal};
    if (fit && reader_.check) fit = reader_.check(row, function);
    if (!fit) {
      // The typedef's own note serves for the call through it.
      const bool is_twin = !function.owner.empty() && !row.modifiers.is_upcall;
      if (!is_twin) refused_.emplace_back(declared, fit.error().message);
    } else if (Status status = AddRow(row, function, function.file, function.line); !status) {
      return status.error();
    }
  }
  return count;
}

Status HeaderRows::AddRow(Method method, const HeaderFunction& function, const std::string& place,
                          uint32_t line) {
  method.name = function.symbol;
  const HeaderFunction& first = *rows_.emplace(method.name, &function).first->second;
  if (first.address != function.address) {
    return Error{Quoted(method.name) + " has a symbol in only one of " + PlaceOf(first) + " and " +
                 PlaceOf(function) + ": read them apart, or leave it out"};
  }
  return merger_.Add(std::move(method), place, line);
}

const HeaderRows::Declared* HeaderRows::Find(const Method& listed) const {
  for (const auto* names : {&by_macro_, &by_name_, &by_symbol_}) {
    const auto found = names->find(listed.name);
    if (found != names->end() && found->second.function->method.form() == listed.form()) {
      return &found->second;
    }
  }
  return nullptr;
}

Result<bool> HeaderRows::AddListed(Method method, const std::string& place, uint32_t line) {
  const Declared* const declared = Find(method);
  const HeaderFunction* const function = declared ? declared->function : nullptr;
  listed_.insert(function ? function->method.name : method.name);
  const Method as_listed = method;
  // So a pattern for the function selects its calls, whichever of its names they have.
  if (function && (selector_.IsIncludedByName(*function) || method.name != function->symbol)) {
    method.name = function->method.name;
  }
  if (!selector_.Keeps(method, function)) return false;
  Status status = selector_.Adjust(method, function);
  if (!status) return status.error();

  using enum HeaderFunction::Listing;
  if (!function) {
    status = merger_.Add(std::move(method), place, line);
  } else if (function->listing == kRefused) {
    status = Error{Quoted(as_listed.name) + " cannot be called as " + PlaceOf(*function) +
                   " declares it: " + function->refusal};
  } else if (function->listing == kChecked &&
             !AgreesWith(method, function->method, declared->header->target)) {
    status = Error{Quoted(ToString(as_listed)) + " contradicts " + PlaceOf(*function) +
                   ", which declares " + Quoted(ToString(function->method))};
  } else {
    if (function->listing == kUnchecked) {
      unchecked_.insert(OneLine(declared->header->input +
                                ": not checked against its declaration (" + function->refusal +
                                "): " + as_listed.name));
    }
    if (function->refusal.empty()) method.descriptor = function->method.descriptor;
    status = AddRow(std::move(method), *function, place, line);
  }
  return status ? Result<bool>(true) : status.error();
}

std::string HeaderRows::WhyMissing(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found != by_name_.end() && !found->second.function->is_own) {
    return PlaceOf(*found->second.function) +
           " declares it, and is not the library's own header: " + "name it in an --include too";
  }
  const bool is_macro = std::ranges::any_of(
      headers_, [&](const auto& header) { return header->macros.contains(name); });
  if (!is_macro || found != by_name_.end() || by_macro_.contains(name)) return "";
  return "it is a macro, and not just another name for a function: call it from an inline function "
         "in a header of your own";
}

// A note for each header and cause. A function that a list gives is not missed.
void HeaderRows::Finish(NativeMethods& result) && {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> missed;
  for (const auto& [declared, cause] : refused_) {
    const std::string& name = declared.function->method.name;
    if (listed_.contains(name)) continue;
    missed[{declared.header->input, cause}].insert(name);
    result.refusals.emplace(name, cause);
  }
  for (const auto& [key, names] : missed) {
    std::string note = key.first + ": left out (" + key.second + "):";
    for (const std::string& name : names)
      note.append(note.ends_with(':') ? " " : ", ").append(name);
    result.notes.push_back(OneLine(note));
  }
  result.notes.insert(result.notes.end(), unchecked_.begin(), unchecked_.end());
  result.headers = std::move(headers_);
  result.declarations = std::move(rows_);
}

}  // namespace gangway
