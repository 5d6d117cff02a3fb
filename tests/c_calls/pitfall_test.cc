// Signatures at the edges of each convention, which random ones seldom reach.
#include "c_calls.h"

namespace gangway::test {
namespace {

// Every value that goes by address lies at the end of a page, every callee changes its aggregates,
// and every call is also made through a binder, through each slow path and with an exception.
TEST_P(CCalls, AnOddAggregateIsNotTouchedPastItsEnd) {
  Pitfalls({"({u8[3]}, {u8[5]}) -> {u8[7]}", "({u8[7]}, {i16[3]}) -> {u8[3]}", "({u8}) -> {u8[5]}",
            "(packed {u8, f32}, {u8[11]}, packed {f32, f32}) -> {i16[3]}"});
}

TEST_P(CCalls, EveryRegisterOfAResultSurvivesEverySlowPath) {
  Pitfalls({"() -> {f64[4]}", "() -> {i64, f64}", "() -> {i64, i64}", "() -> {longdouble[4]}"});
}

TEST_P(CCalls, ABinderKeepsTheResultsAddressAndTheVectorCount) {
  Pitfalls({"(ptr, ..., f64, i32, f64) -> {i64[5]}", "(longdouble, longdouble) -> {u8[100]}"});
}

TEST_P(CCalls, AnAggregateThatDoesNotFitLeavesTheRegistersToOthers) {
  Pitfalls({"(i64, i64, i64, i64, i64, {i64, i64}, i64)",
            "({f64[2]}, {f64[2]}, {f64[2]}, f64, {f64[2]}, f64)"});
}

TEST_P(CCalls, EightbytesMergeAndAnUnalignedMemberSendsAllToMemory) {
  Pitfalls({"({f32, i32}, packed {u8, i32}, union {f64, i64}) -> {f32, i32}",
            "(packed {u8, f64}) -> packed {u8, u32}"});
}

TEST_P(CCalls, ALongDoubleGoesItsOwnWay) {
  Pitfalls({"(i32, longdouble) -> longdouble", "(i32, union {longdouble, i64}) -> {longdouble}"});
}

TEST_P(CCalls, AnAggregateIsSplitOnlyBeforeTheStackIsUsed) {
  Pitfalls({"(i32, {i32[5]}, i32) -> {i32}", "(i32, {i64[3]}) -> {i32, i32}",
            "({f64[4]}, {f64[4]}, f64, i32, {i32[5]})"});
}

TEST_P(CCalls, AVariadicFunctionFollowsItsOwnRulesEvenForItsResult) {
  Pitfalls(
      {"(f64, ..., f64, i8) -> f64", "({f32[3]}, ..., {f64[2]}) -> {f32[2]}", "(i32, ...) -> f32"});
}

TEST_P(CCalls, AfterAHomogeneousAggregateMissesNoFloatGetsARegister) {
  Pitfalls({"({f32[4]}, {f32[3]}, {f32[2]}, f32) -> {f32[4]}", "({f64[5]}, {i64[3]}) -> {f64[5]}"});
}

// Apple gives each its own size and alignment, but whole words to other aggregates than floats'.
TEST_P(CCalls, SmallArgumentsOnTheStackLeaveTheirNeighboursAlone) {
  const std::string full = "({i64[2]}, {i64[2]}, {i64[2]}, {i64[2]}, {f64[4]}, {f64[4]}, ";
  Pitfalls({full + "i8, bool, u8, i16, u16, i8, i32, i8, f32, i8, longdouble, u8) -> i8",
            full + "i8, {u8[3]}, i8, {f32[3]}, i8, packed {f32, f32}, i16, {i64[3]}, i8)"});
}

TEST_P(CCalls, VariadicArgumentsFollowAFixedOneOnTheStack) {
  Pitfalls({"({i64[2]}, {i64[2]}, {i64[2]}, {i64[2]}, i8, i32, ..., i8, {f32[3]}, i32, f64)",
            "(i32, ..., u16, {u8[3]}, {f64[4]}, {i64[3]}, longdouble, bool) -> {f32[2]}"});
}

// Windows on arm64 sees x0 to x7 as the start of the stack.
TEST_P(CCalls, AVariadicAggregateMayLieInTheLastRegisterAndOnTheStack) {
  const std::string six = "(f32, {f64[2]}, f64, {f32[3]}, ..., ";
  Pitfalls({six + "f64, {f64[2]}, i8) -> {f64[3]}", six + "i8, {u8[9]}, f64) -> f32",
            six + "i8, aligned(16) {i64}, {f32[4]}) -> {f32[2]}", six + "{f64[3]}, complex f64)"});
}

TEST_P(CCalls, ApplesCompilerKeepsThreeRulesOfItsOwnOnX86) {
  Pitfalls({"({f32, unnamed u8:8}, {unnamed u64:64, f64}) -> {f32, unnamed i32:3}",
            "(vector i64[1], {vector u64[1], f32}) -> vector i64[1]",
            "(union {longdouble, i64}, union {union {longdouble, i8}, i64[2]}) -> union "
            "{longdouble, i8}"});
}

// These four are RISC-V's rules.
TEST_P(CCalls, FloatsThatFindNoFloatRegisterTakeIntegerOnes) {
  const std::string seven = "({f64[2]}, {f32[2]}, {f32, f64}, f32, ";
  Pitfalls({seven + "{f32, f32}, {f32}, f32, f64, {f64, i8}, {f32}, f32, f64, f32) -> f32"});
}

TEST_P(CCalls, AFloatAndAnIntegerTakeARegisterEachUnlessInAUnionOrAPointer) {
  Pitfalls(
      {"({i8, f32}, packed {u8, f64}, packed {f32, i16}, {{f64[1]}, bool}) -> packed {u8, f32}",
       "({f64, ptr}, union {f64}, {union {f32}, f32}, {f32, i16[2]}) -> {u32, f64}",
       "({i64[2]}, {i64[2]}, {i64[2]}, i64, packed {u8, f64}, {i32, f32}) -> {f64, ptr}"});
}

TEST_P(CCalls, TwoWordsAreSplitAtTheLastRegisterUnlessVariadicAndAligned) {
  const std::string seven = "({i64[2]}, {i64[2]}, {i64[2]}, i64, ";
  Pitfalls({seven + "longdouble, i8, longdouble)", seven + "{u8[11]}, i32)",
            seven + "..., longdouble, i32)",
            "(i32, ..., longdouble, i32, {longdouble}, {i64[2]})"});
}

TEST_P(CCalls, AnUnsignedIntIsPassedAsCompilersExpect) {
  Pitfalls({"(u32, u32, u32, u32, u32, u32, u32, u32, u32, u16, i8, u32) -> u32"});
}

// On Windows an argument uses up a register of each class, and a result's address the first.
TEST_P(CCalls, RegistersGoByPosition) {
  Pitfalls({"(f32, i8, f64, long, f32, i8) -> f32", "(f64, ptr, {f32}, f64) -> {i32[3]}"});
}

TEST_P(CCalls, OnlyAnAggregateOfAnIntegersSizeGoesByValue) {
  const std::string sizes = "{u8}, {u8[2]}, {u8[3]}, {f32}, {i16[3]}, {f64}, {f32[3]}, {f64[2]}";
  Pitfalls({'(' + sizes + ") -> {f64}", "(i32, i32, i32, i32, " + sizes + ") -> {f32}"});
}

TEST_P(CCalls, AVariadicFloatIsWhereverTheCalleeLooks) {
  Pitfalls({"(f32, f64, ..., f64, longdouble, f64) -> f64", "(ptr, ..., f64, f64) -> {u8[3]}"});
}

TEST_P(CCalls, AllOfAVectorSurvivesABinderAndEverySlowPath) {
  const std::string four = "vector f32[4], vector i64[2], {vector u8[16]}, vector f64[2]";
  Pitfalls({'(' + four + ", " + four + ", " + four + ") -> vector f32[4]",
            "(f32, vector f32[2], f32, {vector f32[4][2]}) -> {vector i32[4][4]}",
            "(i32, ..., vector f32[4], i32, vector f32[4]) -> vector i16[8]",
            "(f128, i32, f128) -> f128"});
}

TEST_P(CCalls, ACopyOfAnOverAlignedAggregateIsAligned) {
  Pitfalls({"(i32, aligned(128) {i64[9]}, i32, aligned(32) {u8[70]}) -> aligned(64) {u8}",
            "(aligned(32) {f64[4]}, aligned(64) {vector f32[4][4]}) -> aligned(32) {f64[4]}",
            "(aligned(16) {f32[4]}, ..., aligned(32) {i32}) -> aligned(16) {f32[4]}"});
}

TEST_P(CCalls, OnlyTheAlignmentOfMembersChoosesAnEvenRegister) {
  Pitfalls({"(i32, packed aligned(8) {u64}, i32)",
            "(i32, aligned(16) {i64}, i32, {i64 aligned(16)})",
            "(i32, {i32 aligned(8)}, i32) -> aligned(16) {f32}"});
}

TEST_P(CCalls, AWideIntegerIsNeverSplitOrMisaligned) {
  const std::string five = "(i64, i64, i64, i64, i64, ";
  Pitfalls({five + "i128, i64, u128) -> i128", five + "i64, i64, i128, i64)",
            "(i32, ..., i128, {u128})"});
}

TEST_P(CCalls, AComplexNumberIsNotAlwaysAStructureOfTwo) {
  Pitfalls({"(complex f32) -> complex f32", "(complex f64, i32) -> complex f64",
            "(complex longdouble) -> complex longdouble",
            "({complex f32}, {complex f32, f32}) -> {complex f64}",
            "(complex f16, f16) -> complex f16", "(complex f128) -> complex f128"});
}

TEST_P(CCalls, HalvesGoWhereFloatsDo) {
  Pitfalls({"(f16, i32, f16, {f16[3]}, {f16, i16}, {f16[4]}, {f16[4]}, f16, f16) -> f16",
            "(f16, ..., f16) -> {f16[3]}",
            "(f16, i32, f16, f16, f16, f16, f16, f16, f16, f16) -> f16"});
}

TEST_P(CCalls, WhatHasNoBitsTakesNoRegister) {
  Pitfalls({"(i32, {}, i32) -> {}", "({{}, f32}, {f32, u32:0, f32}) -> {f32, {}, f32}",
            "({f64, u8[0]}, f32)"});
}

TEST_P(CCalls, BitFieldsFollowTheirTargetsRules) {
  Pitfalls(
      {"({u8, u32:0, u8}, {u8:3, unnamed u64:5, u16:9}, {f32, i32:20}) -> {u32:3, u32:0, i8:5}",
       "(packed {u8:7, u32:31}, packed(2) {u8, u64:60}) -> packed(2) {u8, i64}"});
}

TEST_P(CCalls, AnotherConventionKeepsWhatEachSideExpects) {
  const std::string other = IsThumb(kHostTarget) ? "aapcs" : kIsWindows ? "sysv_abi" : "ms_abi";
  Pitfalls({other + "(i32, f64, {f32, f32}, {f64, f64}, i64, f32, i8, i8) -> {f64, f64}",
            other + "(f64, ..., f64, i32) -> f64", other + "({f32[3]}, {f64}) -> {f64}"});
}

TEST_P(CCalls, LargeAggregatesAndManyArguments) {
  std::string most = "({i16[3]}";
  for (size_t i = 1; i < 255; ++i) most += i % 2 == 0 ? ", {f32, u8[9]}" : ", f64";
  Pitfalls({"(i32, i32, i32, {u8[5001]}, i32) -> {u8[4099]}", most + ") -> i8"});
}

#ifdef IS_LINUX_ON_X86
TEST_P(AndroidCalls, EachDifferenceIsClangs) {
  Pitfalls({"(i32, longdouble) -> longdouble", "(i32, union {longdouble, i64}) -> {longdouble}",
            "(i32, complex longdouble) -> complex longdouble",
            "({f64[2]}, {f64[2]}, {f64[2]}, f64, longdouble, i32, longdouble, f32)",
            "(i32, ..., longdouble, i32, {longdouble}) -> union {longdouble, f64}",
            "({f32, unnamed u32:20}, {unnamed u64:64, i64}, i32) -> {unnamed u64:64, f64}",
            "(i32, {vector f32[4]}, i32, complex f128, ..., i32, {vector f32[4]})"});
}
#endif

}  // namespace
}  // namespace gangway::test
