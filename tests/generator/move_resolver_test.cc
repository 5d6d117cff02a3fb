// Runs the resolver's steps on a model of registers and memory, and compares the result with all
// the moves made at once.
#include "move_resolver.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace gangway {
namespace {

constexpr Location R(int number) { return Location::In(Register::Core(number)); }
constexpr Location F(int number) { return Location::In(Register::Float(number)); }

// Each 4-byte cell holds the name of the cell that its contents came from.
class Model {
 public:
  using Cell = std::pair<int, int64_t>;
  using Contents = std::vector<Cell>;

  explicit Model(Target target) : target_(target) {}

  Contents Read(Location from, int size) {
    Contents contents;
    for (const Cell& cell : CellsOf(from, size)) {
      contents.push_back(cells_.try_emplace(cell, cell).first->second);
    }
    return contents;
  }

  void Write(Location to, const Contents& contents) {
    const int size = 4 * static_cast<int>(contents.size());
    size_t i = 0;
    for (const Cell& cell : CellsOf(to, size)) cells_[cell] = contents[i++];
  }

  void Trash(RegisterSet registers) {
    for (const Register reg : registers) {
      Write(Location::In(reg), Contents(PointerSize(target_) / 4, {-2, 0}));
    }
  }

 private:
  Contents CellsOf(Location at, int size) const {
    Contents cells;
    for (int i = 0; i < size / 4; ++i) {
      if (at.is_stack()) {
        cells.emplace_back(-1, at.value + 4 * i);
      } else if (IsThumb(target_)) {
        cells.emplace_back(at.reg.index() + i, 0);
      } else {
        cells.emplace_back(at.reg.index(), i);
      }
    }
    return cells;
  }

  Target target_;
  std::map<Cell, Cell> cells_;
};

// Returns the number of steps.
size_t ExpectResolved(Target target, const std::vector<Move>& moves, RegisterSet scratch) {
  std::string text;
  for (const Move& move : moves) {
    text += ToString(target, move.to, move.width) + " <- " +
            ToString(target, move.from, move.size) + "; ";
  }
  std::vector<OrderedMove> steps;
  EXPECT_TRUE(MoveResolver(target).Resolve(moves, scratch, steps)) << text;

  Model before(target);
  Model after(target);
  RegisterSet may_change = scratch;
  for (const Move& move : moves) may_change = may_change | RegistersOf(target, move.to, move.width);
  for (const auto& [move, spare] : steps) {
    EXPECT_TRUE(move.to.is_register() || move.from.is_register()) << text;
    EXPECT_TRUE(((RegistersOf(target, move.to, move.width) | spare) - may_change).empty()) << text;
    after.Trash(spare);
    after.Write(move.to, after.Read(move.from, move.size));
  }
  for (const Move& move : moves) {
    EXPECT_EQ(after.Read(move.to, move.size), before.Read(move.from, move.size)) << text;
  }
  return steps.size();
}

template <typename Visit>
void ForEachPermutation(const std::vector<Location>& places, int size, Visit visit) {
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    std::vector<Move> moves;
    moves.reserve(order.size());
    for (size_t i = 0; i < order.size(); ++i) {
      moves.push_back(Move::Copy(places[i], places[order[i]], size));
    }
    visit(moves, order);
  } while (std::ranges::next_permutation(order).found && !testing::Test::HasFailure());
}

// A cycle of n registers takes n + 1 moves, and a register that stays takes none.
size_t FewestMoves(std::vector<size_t> order) {
  size_t count = 0;
  for (size_t start = 0; start < order.size(); ++start) {
    count += order[start] != start ? 1 : 0;
    for (size_t i = start; order[i] != i; ++count) i = std::exchange(order[i], i);
  }
  return count;
}

TEST(MoveResolver, EveryPermutationOfSixRegistersTakesTheFewestMoves) {
  ForEachPermutation({R(0), R(1), R(2), R(3), R(6), R(7)}, 8, [](auto& moves, auto& order) {
    EXPECT_EQ(ExpectResolved(Target::kX86_64, moves, {R(11).reg}), FewestMoves(order));
  });
}

TEST(MoveResolver, EveryPermutationOfCoreRegistersFloatRegistersAndSlots) {
  for (const Target target : {Target::kX86, Target::kX86_64, Target::kArm, Target::kArm64}) {
    const std::vector<Location> places = {
        R(0), R(1), F(0), F(1), Location::Stack(0), Location::Stack(8)};
    ForEachPermutation(places, PointerSize(target), [&](auto& moves, auto&) {
      ExpectResolved(target, moves, {R(2).reg, R(3).reg});
    });
  }
}

TEST(MoveResolver, EveryFanOutOfFourRegisters) {
  for (int sources = 0; sources < 256; ++sources) {
    std::vector<Move> moves;
    moves.reserve(4);
    for (int i = 0; i < 4; ++i) moves.push_back(Move::Copy(R(i), R(sources >> (2 * i) & 3), 8));
    ExpectResolved(Target::kArm64, moves, {R(9).reg});
  }
}

// Two doubles and two floats, laid over s0 to s5 in every way before and in every way after.
TEST(MoveResolver, EveryOverlapOfArmSinglesAndDoubles) {
  std::vector<std::array<int, 4>> layouts;
  std::array<int, 3> pairs = {0, 2, 4};
  do {
    layouts.push_back({pairs[0], pairs[1], pairs[2], pairs[2] + 1});
    layouts.push_back({pairs[0], pairs[1], pairs[2] + 1, pairs[2]});
  } while (std::ranges::next_permutation(pairs).found);
  for (const auto& from : layouts) {
    for (const auto& to : layouts) {
      std::vector<Move> moves;
      moves.reserve(4);
      for (int i = 0; i < 4; ++i) moves.push_back(Move::Copy(F(to[i]), F(from[i]), i < 2 ? 8 : 4));
      ExpectResolved(Target::kArm, moves, {R(12).reg});
    }
  }
}

TEST(MoveResolver, OnlyX86StoresAConstantInOneStepAndOnlyIfItFits) {
  auto steps_for = [](Target target, int64_t value, int size) {
    const Move store = Move::Copy(Location::Stack(0), Location::Constant(value), size);
    std::vector<OrderedMove> steps;
    EXPECT_TRUE(MoveResolver(target).Resolve({&store, 1}, {R(0).reg}, steps));
    return steps.size();
  };
  EXPECT_EQ(steps_for(Target::kX86, 0x80000000, 4), 1U);
  EXPECT_EQ(steps_for(Target::kX86, 1, 8), 2U);
  EXPECT_EQ(steps_for(Target::kX86_64, INT32_MIN, 8), 1U);
  EXPECT_EQ(steps_for(Target::kX86_64, 0x80000000, 8), 2U) << "an immediate is sign-extended";
  EXPECT_EQ(steps_for(Target::kArm64, 1, 4), 2U);
}

TEST(MoveResolver, ACycleWithNoScratchIsRefused) {
  const std::array swap = {Move::Copy(R(0), R(1), 8), Move::Copy(R(1), R(0), 8)};
  std::vector<OrderedMove> steps;
  EXPECT_FALSE(MoveResolver(Target::kX86_64).Resolve(swap, {}, steps));
}

}  // namespace
}  // namespace gangway
