#include <algorithm>
#include <cctype>
#include <charconv>

#include "program.h"

namespace tiny {
namespace {

using gangway::Type;
using Kind = Node::Kind;

class Parser {
 public:
  Parser(std::string_view text, const Natives& natives, gangway::host::Jit& jit)
      : rest_(text), natives_(natives), jit_(jit) {
    Advance();
  }

  Node Block(std::string_view end) {
    Node block{Kind::kBlock};
    while (!Take(end)) {
      Require(!token_.empty(), "expected }");
      Add(block, Statement());
    }
    return block;
  }

 private:
  struct Variable {
    Type type;
    int32_t index;
  };

  void Require(bool holds, const std::string& otherwise) const {
    if (!holds) throw gangway::Error{"line " + std::to_string(line_) + ": " + otherwise};
  }

  static bool IsWordPart(unsigned char c) { return std::isalnum(c) || c == '_'; }

  std::string_view Advance() {
    for (bool in_comment = false; !rest_.empty(); rest_.remove_prefix(1)) {
      in_comment = rest_[0] == '#' || (in_comment && rest_[0] != '\n');
      if (!in_comment && !std::isspace(static_cast<unsigned char>(rest_[0]))) break;
      if (rest_[0] == '\n') ++next_line_;
    }
    line_ = std::exchange(token_line_, next_line_);
    const size_t word = std::ranges::find_if_not(rest_, IsWordPart) - rest_.begin();
    const std::string_view next = rest_.substr(0, std::max<size_t>(word, 1));
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  bool Take(std::string_view token) {
    if (token_ != token) return false;
    Advance();
    return true;
  }

  void Expect(const std::string& token) { Require(Take(token), "expected " + token); }

  // The interpreter and the compiler recurse as deeply as the tree is high.
  void Add(Node& parent, Node child) const {
    parent.height = std::max(parent.height, child.height + 1);
    Require(parent.height < kMaxDepth, "the program nests too deeply");
    parent.children.push_back(std::move(child));
  }

  Node Statement() {
    if (Take("while")) {
      Node loop{Kind::kLoop};
      Add(loop, Integer(Expression()));
      Expect("{");
      Add(loop, Nested([&] { return Block("}"); }));
      return loop;
    }
    const std::string name(Advance());
    if (!Take("=")) return Call(name);
    Node value = Expression();
    Require(value.type != Type::kVoid, "the call has no result");
    auto [entry, is_new] = variables_.try_emplace(name, Variable{value.type, 0});
    if (is_new) entry->second.index = counts_[value.type]++;
    Require(entry->second.index < static_cast<int32_t>(kMaxVariables), "too many variables");
    Require(entry->second.type == value.type, name + " has another type");
    Node assignment{Kind::kAssign, value.type, entry->second.index};
    Add(assignment, std::move(value));
    return assignment;
  }

  template <typename Rule>
  Node Nested(Rule rule) {
    Require(++depth_ < kMaxDepth, "the program nests too deeply");
    Node node = rule();
    --depth_;
    return node;
  }

  Node Integer(Node node) const {
    Require(node.type == Type::kInt, "expected an integer");
    return node;
  }

  Node Expression(size_t level = 0) {
    constexpr std::array<std::string_view, 3> kLevels = {"<", "+-", "*"};
    if (level == kLevels.size()) return Nested([&] { return Operand(); });
    Node left = Expression(level + 1);
    while (token_.size() == 1 && kLevels[level].find(token_) != std::string_view::npos) {
      Node operation{.kind = Kind::kOperation, .type = Type::kInt, .op = Operator{Advance()[0]}};
      Add(operation, Integer(std::move(left)));
      Add(operation, Integer(Expression(level + 1)));
      left = std::move(operation);
    }
    return left;
  }

  Node Operand() {
    if (Take("(")) {
      Node inner = Expression();
      Expect(")");
      return inner;
    }
    const std::string word(Advance());
    if (token_ == "(" || token_ == ".") return Call(word);
    Node number{Kind::kNumber, Type::kInt};
    const auto [end, error] =
        std::from_chars(word.data(), word.data() + word.size(), number.number);
    return error == std::errc() && *end == '\0' ? std::move(number) : Read(word);
  }

  Node Read(const std::string& name) const {
    const auto variable = variables_.find(name);
    Require(variable != variables_.end(), "'" + name + "' is not a variable or a 32-bit number");
    return {Kind::kVariable, variable->second.type, variable->second.index};
  }

  Node Call(std::string name) {
    Node call{Kind::kCall};
    std::vector<Type> wanted;
    if (Take(".")) {
      Add(call, Read(name));
      wanted.push_back(Type::kReference);
      name = '.' + std::string(Advance());
    }
    const auto native = natives_.find(name);
    Require(native != natives_.end(), "'" + name + "' is not a native");
    const gangway::Shape& shape = native->second->shape();
    for (const gangway::CType& type : shape.parameters()) wanted.push_back(JavaType(type));
    Expect("(");
    for (bool first = true; !Take(")"); first = false) {
      if (!first) Expect(",");
      Add(call, Expression());
      Require(
          call.children.back().type == Type::kInt || call.children.back().kind == Kind::kVariable,
          "an argument must be an integer or a variable");
    }
    Require(std::ranges::equal(call.children, wanted, {}, &Node::type),
            "wrong arguments for " + name);
    call.type = JavaType(shape.result());
    call.site = std::make_unique<gangway::host::ProfiledSite>(
        jit_, *native->second, gangway::host::Dispatch::kVirtual, gangway::host::Speculation());
    return call;
  }

  std::string_view rest_;
  std::string_view token_;  // The next one, or empty at the end.
  int line_ = 1;            // Of the token before it.
  int token_line_ = 1;
  int next_line_ = 1;
  int depth_ = 0;
  const Natives& natives_;
  gangway::host::Jit& jit_;
  std::map<std::string, Variable> variables_;
  std::map<Type, int32_t> counts_;
};

}  // namespace

gangway::Result<Node> Parse(std::string_view text, const Natives& natives,
                            gangway::host::Jit& jit) {
  try {
    return Parser(text, natives, jit).Block("");
  } catch (const gangway::Error& error) {
    return error;
  }
}

}  // namespace tiny
