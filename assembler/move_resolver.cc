#include "move_resolver.h"

#include <algorithm>
#include <array>
#include <optional>

namespace gangway {
namespace {

constexpr int kRanks = 3;

// Stores go first, because they free registers and loads fill them.
int Rank(const Move& move) {
  if (NeedsScratch(move)) return 1;
  return move.to.is_memory() ? 0 : 2;
}

Move MoveBetween(const Binding& to, const Binding& from) {
  const auto size = static_cast<uint8_t>(to.size);
  if (from.is_widened && size == 4 && (to.is_widened || to.location.is_register())) {
    return Move::Copy(to.location, from.location, 8);
  }
  if (to.is_widened) {
    return {to.location, from.location, size, 8, size == 4 ? Extension::kSign : to.extension};
  }
  const uint8_t width = to.extension == Extension::kNone ? size : std::max<uint8_t>(size, 4);
  return {to.location, from.location, size, width, to.extension};
}

}  // namespace

class MoveResolver::Run {
 public:
  Run(MoveResolver& resolver, RegisterSet scratch, std::vector<OrderedMove>& steps)
      : target_(resolver.target_),
        isa_(IsaOf(target_)),
        scratch_(scratch),
        steps_(steps),
        pending_(resolver.pending_) {}

  bool Resolve(std::span<const Move> moves) {
    pending_.clear();
    for (const Move& move : moves) Add(move);
    while (!pending_.empty()) {
      CountReaders();
      if (!EmitFirstReady() && !SplitDouble() && !BreakCycle()) return false;
    }
    return true;
  }

 private:
  Pending Track(const Move& move) const {
    RegisterSet reads = RegistersOf(target_, move.from, move.size);
    if (move.to.is_memory()) reads = reads | RegistersOf(target_, move.to, move.width);
    return {move, reads, Writes(move)};
  }

  RegisterSet Writes(const Move& move) const {
    return move.to.is_register() ? RegistersOf(target_, move.to, move.width) : RegisterSet();
  }

  // Keeps the pending moves in the order of their ranks.
  void Add(const Move& move) {
    if (IsIdentity(move)) {
      scratch_ = scratch_ - Writes(move);
      return;
    }
    const int rank = Rank(move);
    for (int later = rank; later < kRanks; ++later) ++rank_ends_[later];
    pending_.insert(pending_.begin() + (rank_ends_[rank] - 1), Track(move));
  }

  void CountReaders() {
    read_ = read_twice_ = {};
    for (const Pending& one : pending_) {
      read_twice_ = read_twice_ | (read_ & one.reads);
      read_ = read_ | one.reads;
    }
  }

  RegisterSet ReadByOthers(const Pending& one) const { return read_twice_ | (read_ - one.reads); }

  // Whether doing `writer` now would destroy something that `reader` needs.
  static bool Destroys(const Pending& writer, const Pending& reader) {
    const Location& to = writer.move.to;
    if (!to.is_stack()) return !(writer.writes & reader.reads).empty();
    const Location& source = reader.move.from;
    return source.is_stack() && source.value < to.value + writer.move.width &&
           to.value < source.value + reader.move.size;
  }

  // `done_with` is a copy between two places in memory, as `one` then is.
  bool IsReady(const Pending& one, const Pending* done_with = nullptr) const {
    if (!one.move.to.is_stack()) return (one.writes & ReadByOthers(one)).empty();
    return std::ranges::none_of(pending_, [&](const Pending& other) {
      return &other != &one && &other != done_with && Destroys(one, other);
    });
  }

  RegisterSet Spare() const { return scratch_ - read_; }

  // A core register if the bytes fit in one, and otherwise a floating-point register.
  std::optional<Location> Carrier(int bytes, RegisterSet spare, bool core_only) const {
    if (bytes <= isa_.word && !spare.core().empty()) return Location::In(spare.first());
    if (core_only || bytes <= isa_.word) return std::nullopt;
    for (const Register reg : spare.floats()) {
      const bool misaligned = isa_.has_paired_floats && reg.number() % 2 != 0;
      if (!misaligned && (RegistersOf(target_, Location::In(reg), bytes) - spare).empty()) {
        return Location::In(reg);
      }
    }
    return std::nullopt;
  }

  void Emit(const Pending& one, RegisterSet spare) {
    if (!IsIdentity(one.move)) steps_.push_back({one.move, spare - one.writes - one.reads});
  }
  void EmitLoad(const Move& move, Location carrier, RegisterSet spare) {
    Emit(Track({carrier, move.from, move.size, move.width, move.extension}), spare);
  }
  void EmitStore(const Move& move, Location carrier, RegisterSet spare) {
    Emit(Track(Move::Copy(move.to, carrier, move.width)), spare);
  }

  bool EmitFirstReady() {
    for (auto one = pending_.begin(); one != pending_.end(); ++one) {
      if (!IsReady(*one)) continue;
      if (one + 1 != pending_.end() && EmitTwoCopies(one[0], one[1])) {
        pending_.erase(one, one + 2);
        return true;
      }
      if (EmitOne(*one)) {
        scratch_ = scratch_ - one->writes;
        pending_.erase(one);
        return true;
      }
      if (NeedsScratch(one->move) && CanSplit(one->move)) return Split(one);
    }
    return false;
  }

  bool IsImmediateStore(const Move& move) const {
    if (!move.from.is_constant() || !move.to.is_memory()) return false;
    const bool fits = move.from.value == static_cast<int32_t>(move.from.value);
    return isa_.stores_immediates && (move.width == 4 || (move.width == isa_.word && fits));
  }

  bool EmitOne(const Pending& one) {
    const Move& move = one.move;
    const RegisterSet spare = Spare();
    if (!NeedsScratch(move) || IsImmediateStore(move)) {
      Emit(one, spare);
      return true;
    }
    // The move's own source may carry it, if nothing else reads that.
    const RegisterSet usable = move.to.is_memory() ? scratch_ - ReadByOthers(one) -
                                                         RegistersOf(target_, move.to, move.width)
                                                   : spare;
    const std::optional<Location> carrier = Carrier(move.width, usable, move.from.is_constant());
    if (!carrier) return false;
    EmitLoad(move, *carrier, spare);
    EmitStore(move, *carrier, spare);
    return true;
  }

  // Two loads and then two stores, which the ARM backends turn into paired accesses.
  bool EmitTwoCopies(const Pending& a, const Pending& b) {
    auto is_copy = [&](const Move& move) {
      return move.from.is_memory() && move.to.is_memory() && move.width <= isa_.word;
    };
    if (!is_copy(a.move) || !is_copy(b.move) || !IsReady(b, &a)) return false;
    RegisterSet spare = Spare();
    if (spare.core().size() < 2) return false;
    const Location first = Location::In(spare.first());
    spare.Remove(first.reg);
    const Location second = Location::In(spare.first());
    spare.Remove(second.reg);
    EmitLoad(a.move, first, spare);
    EmitLoad(b.move, second, spare);
    EmitStore(a.move, first, spare);
    EmitStore(b.move, second, spare);
    return true;
  }

  bool CanSplit(const Move& move) const {
    auto has_halves = [&](const Location& location) {
      return location.is_memory() || location.is_constant() || isa_.has_paired_floats;
    };
    return move.size > isa_.word && has_halves(move.from) && has_halves(move.to);
  }

  [[gnu::cold]] bool Split(std::vector<Pending>::iterator one) {
    const Move move = one->move;
    *one = Track(HalfOf(move, 0));
    pending_.insert(one + 1, Track(HalfOf(move, 1)));
    return true;
  }

  // An ARM d register can be part of two cycles at once. Its halves are each part of one.
  [[gnu::cold]] bool SplitDouble() {
    const auto one = std::ranges::find_if(pending_, [&](auto& p) { return CanSplit(p.move); });
    return one != pending_.end() && Split(one);
  }

  // Parks one source in a spare register. A cycle of core registers can use a float register too.
  [[gnu::cold]] bool BreakCycle() {
    const RegisterSet spare = Spare();
    for (Pending& reader : pending_) {
      const bool blocks = std::ranges::any_of(pending_, [&](const Pending& other) {
        return &other != &reader && Destroys(other, reader);
      });
      Move& move = reader.move;
      if (!blocks || move.from.is_constant()) continue;
      std::optional<Location> carrier = Carrier(move.width, spare, false);
      if (!carrier && move.extension == Extension::kNone && !spare.floats().empty() &&
          move.width >= 4 && move.width <= isa_.word) {
        carrier = Location::In(spare.floats().first());
      }
      if (!carrier || parked_ > kMaxParked) return false;
      ++parked_;
      EmitLoad(move, *carrier, spare);
      reader = Track(Move::Copy(move.to, *carrier, move.width));
      return true;
    }
    return false;
  }

  // Far more than any real set of moves needs, so that a set with no solution ends.
  static constexpr int kMaxParked = 4096;

  const Target target_;
  const InstructionSet& isa_;
  RegisterSet scratch_;  // Without the destinations that are finished.
  std::vector<OrderedMove>& steps_;
  std::vector<Pending>& pending_;
  std::array<int, kRanks> rank_ends_{};
  RegisterSet read_;  // By the pending moves.
  RegisterSet read_twice_;
  int parked_ = 0;
};

bool MoveResolver::Resolve(std::span<const Move> moves, RegisterSet scratch,
                           std::vector<OrderedMove>& steps) {
  return Run(*this, scratch, steps).Resolve(moves);
}

void AppendMoves(const Value& to, const Value& from, std::vector<Move>& moves) {
  if (to.empty()) return;
  if (to.bindings().size() == 1 && from.bindings().size() == 1) {
    moves.push_back(MoveBetween(to.front(), from.front()));
    return;
  }
  auto half_of = [](const Value& value, int half) {
    return value.bindings().size() == 2 ? value.bindings()[half].location
                                        : value.location().Half(half);
  };
  for (int half = 0; half < 2; ++half) {
    moves.push_back(Move::Copy(half_of(to, half), half_of(from, half), 4));
  }
}

}  // namespace gangway
