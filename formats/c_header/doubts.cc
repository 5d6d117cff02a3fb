#include "doubts.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "text.h"

namespace gangway {
namespace {

// They change neither a layout, nor where a value goes, nor a symbol.
constexpr std::string_view kHarmlessAttributes =
    // Promises and warnings.
    "access align_value alloc_align alloc_size allocator analyzer_noreturn annotate assume_aligned "
    "availability "
    "btf_decl_tag btf_type_tag callback const counted_by deprecated designated_init diagnose_if "
    "enum_extensibility fallthrough fd_arg fd_arg_read fd_arg_write flag_enum format format_arg "
    "leaf lifetimebound malloc may_alias maybe_unused noalias nodiscard noderef noescape nonnull "
    "nonnull_if_nonzero nonstring noreturn Noreturn nothrow null_terminated_string_arg "
    "ownership_holds ownership_returns ownership_takes pure reproducible restrict returns_nonnull "
    "sentinel tainted_args unsequenced unused warn_if_not_aligned warn_unused_result warning "
    "argument_with_type_tag pointer_with_type_tag "
    // Of thread safety, and for other languages.
    "acquire_capability assert_capability capability guarded_by lockable locks_excluded "
    "no_thread_safety_analysis pt_guarded_by release_capability requires_capability "
    "try_acquire_capability cf_audited_transfer cf_consumed cf_returns_not_retained "
    "cf_returns_retained objc_boxable objc_bridge objc_bridge_mutable swift_attr swift_name "
    "swift_newtype swift_private swift_wrapper "
    // How a body is compiled and linked.
    "always_inline artificial cleanup cold constructor destructor disable_tail_calls dllexport "
    "dllimport externally_visible flatten force_align_arg_pointer gnu_inline hot min_vector_width "
    "minsize ms_hook_prologue no_icf no_instrument_function no_profile_instrument_function "
    "no_reorder no_sanitize no_sanitize_address no_sanitize_thread no_sanitize_undefined "
    "no_split_stack no_stack_protector noclone nodebug noinline noipa nomerge noplt "
    "not_tail_called optnone patchable_function_entry retain section simd stack_protect used "
    "visibility weak weak_import zero_call_used_regs";

// The type that clang gives shows them, and its layout and convention are checked.
constexpr std::string_view kServedAttributes =
    "aligned packed mode ms_struct transparent_union vector_size "
    "ext_vector_type neon_vector_type neon_polyvector_type returns_twice cdecl ms_abi sysv_abi pcs "
    "stdcall fastcall thiscall vectorcall";

// gcc ignores them wherever clang does.
constexpr std::string_view kIgnoredByBoth = "packed cdecl stdcall fastcall thiscall sysv_abi pcs";

constexpr std::string_view kHarmlessPragmas =
    "acc clang component deprecated diagnostic endregion function ident intrinsic ivdep loop "
    "mark message novector omp once pop_options prefast push_options region reset_options "
    "setlocale unroll warning FENV_ACCESS FENV_ROUND FLOAT_CONST_DECIMAL64";

bool IsAmong(std::string_view words, std::string_view word) {
  for (size_t at = words.find(word); !word.empty() && at != words.npos;
       at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

// `target` and `optimize` take the compiler's own options, some of which change calls.
bool HasHarmlessOptions(std::string_view name, std::string_view options) {
  constexpr std::array<std::string_view, 9> kHarmful = {
      "no-sse", "no-mmx", "387", "nofp", "general-regs", "soft", "struct", "short", "abi"};
  return (name == "target" || name == "optimize") && options.find_first_of("\"0123") != name.npos &&
         std::ranges::none_of(kHarmful, [&](auto each) { return options.find(each) != name.npos; });
}

// Takes a name such as `gnu::__packed__` from the front, and gives `packed`.
std::string TakeAttributeName(std::string_view& text) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == ':'; };
  std::string name(text.begin(), std::ranges::find_if_not(text, is_part));
  text.remove_prefix(name.size());
  name.erase(0, name.find_first_not_of('_', name.rfind(':') + 1));
  return name.erase(name.find_last_not_of('_') + 1);
}

std::string AttributeName(std::string_view text) { return TakeAttributeName(text); }

// What is inside the parentheses that `text` starts with, if it does.
std::string_view Parenthesised(std::string_view text) {
  for (size_t i = 0, depth = 0; text.starts_with('(') && i < text.size(); ++i) {
    if (text[i] == '(') ++depth;
    if (text[i] == ')' && --depth == 0) return text.substr(1, i - 1);
  }
  return {};
}

std::string_view RestOfLine(const ParsedHeader& header, CXSourceLocation location) {
  const ParsedHeader::Position at = header.PositionOf(location);
  const std::string_view text = header.TextOf(at.file);
  return at.offset > text.size() ? ""
                                 : text.substr(at.offset, text.find('\n', at.offset) - at.offset);
}

Error DoubtAbout(std::string_view what, std::string_view name) {
  return Doubt(std::string(what) + OneLine(name) + ", which may change a call");
}

}  // namespace

std::vector<Attribute> AttributesIn(std::string_view printed) {
  std::vector<Attribute> attributes;
  for (const std::string_view opener : {"__attribute__((", "[[", "__declspec(", "_Alignas("}) {
    for (size_t at = printed.find(opener); at != printed.npos; at = printed.find(opener, at + 1)) {
      std::string_view rest = printed.substr(opener == "_Alignas(" ? at : at + opener.size());
      std::string name = TakeAttributeName(rest);
      if (rest.starts_with(' ')) rest.remove_prefix(1);
      if (name == "Alignas" || name == "align") name = "aligned";
      attributes.push_back({std::move(name), std::string(Parenthesised(rest))});
    }
  }
  return attributes;
}

bool HasAttribute(const std::vector<Attribute>& attributes, std::string_view name) {
  return std::ranges::find(attributes, name, &Attribute::name) != attributes.end();
}

Status CheckAttributes(const std::vector<Attribute>& attributes) {
  for (const auto& [name, arguments] : attributes) {
    if (IsAmong(kHarmlessAttributes, name) || IsAmong(kServedAttributes, name)) continue;
    if (!HasHarmlessOptions(name, arguments)) return DoubtAbout("the attribute ", name);
  }
  return {};
}

Doubts::Doubts(const ParsedHeader& header) : header_(header) {
  for (const auto& [file, directives] : header.Inclusions()) inclusions_.emplace(file, directives);
  for (const ParsedHeader::Ignored& each : header.AllIgnored()) {
    const auto tokens = header.TokensOf(header.clang().getRange(each.location, each.location));
    const std::string word = tokens.empty() ? "" : tokens.front().text;
    each.is_pragma ? AddPragma(each, word) : AddAttribute(each, word);
  }
}

void Doubts::AddAttribute(const ParsedHeader::Ignored& ignored, const std::string& word) {
  const std::string& message = ignored.message;
  const size_t quote = message.find_first_of("'\"");
  const std::string name = message.find("transparent") != message.npos ? "transparent_union"
                           : quote != message.npos ? AttributeName(&message[quote + 1])
                                                   : AttributeName(word);
  if (IsAmong(kHarmlessAttributes, name) || IsAmong(kIgnoredByBoth, name)) return;
  const std::string_view line = RestOfLine(header_, ignored.location);
  if (line.starts_with(word) && HasHarmlessOptions(name, Parenthesised(line.substr(word.size())))) {
    return;
  }
  const ParsedHeader::Position at = header_.PositionOf(ignored.location);
  const auto [entry, is_new] = semicolons_.try_emplace(at.file, std::vector<uint32_t>{0});
  std::vector<uint32_t>& ends = entry->second;
  if (is_new) {
    const CXSourceRange whole =
        header_.clang().getRange(header_.LocationOf(at.file, 0),
                                 header_.LocationOf(at.file, header_.TextOf(at.file).size()));
    for (const ParsedHeader::Token& token : header_.TokensOf(whole)) {
      if (token.text == ";") ends.push_back(header_.PositionOf(token.location).offset + 1);
    }
    ends.push_back(UINT32_MAX);
  }
  const auto end = std::ranges::upper_bound(ends, at.offset);
  stretches_[at.file].emplace(*end, Stretch{*std::prev(end), name});
}

void Doubts::AddPragma(const ParsedHeader::Ignored& ignored, const std::string& word) {
  if (!pragma_.empty() || IsAmong(kHarmlessPragmas, word)) return;
  const std::string_view line = RestOfLine(header_, ignored.location);
  if (line.starts_with(word) && HasHarmlessOptions(word, line)) return;
  // Of one that it knows, clang points at what it cannot take.
  const size_t named = ignored.message.find("#pragma ");
  pragma_ = named == line.npos ? word : AttributeName(&ignored.message[named + 8]);
  if (pragma_.empty()) pragma_ = "with no name";
  if (IsAmong(kHarmlessPragmas, pragma_) || pragma_ == "comment") return pragma_.clear();
  pragma_order_ = OrderOf(header_.PositionOf(ignored.location), /*at_latest=*/false);
}

// A file may be included several times. What -include names is read from no file, and first.
Doubts::Order Doubts::OrderOf(ParsedHeader::Position at, bool at_latest) const {
  const auto [first, end] = inclusions_.equal_range(at.file);
  std::vector<ParsedHeader::Position> steps;
  if (first != end) steps = (at_latest ? std::prev(end) : first)->second;
  steps.push_back(at);
  Order order;
  for (const auto& step : steps)
    order.push_back(uint64_t{step.file != nullptr} << 32 | step.offset);
  return order;
}

Result<std::vector<Attribute>> Doubts::Check(CXCursor declaration) const {
  const Libclang& clang = header_.clang();
  const CXSourceRange extent = clang.getCursorExtent(declaration);
  const ParsedHeader::Position begin = header_.PositionOf(clang.getRangeStart(extent));
  const ParsedHeader::Position end = header_.PositionOf(clang.getRangeEnd(extent));
  if (!pragma_.empty() && OrderOf(end, /*at_latest=*/true) >= pragma_order_) {
    return DoubtAbout("the pragma ", pragma_);
  }
  if (const auto file = stretches_.find(begin.file); file != stretches_.end()) {
    const auto next = file->second.upper_bound(begin.offset);
    if (next != file->second.end() &&
        (next->second.begin <= end.offset || end.file != begin.file)) {
      return DoubtAbout("the attribute ", next->second.attribute);
    }
  }
  std::vector<Attribute> attributes = AttributesIn(clang.Printed(declaration));
  if (Status status = CheckAttributes(attributes); !status) return status.error();
  if (clang.getCursorAvailability(declaration) == CXAvailability_NotAvailable) {
    return Error{"its header says that it is not available on this version of the system"};
  }
  return attributes;
}

}  // namespace gangway
