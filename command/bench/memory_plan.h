// Finds the records that a profile's paths lead through, and then makes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gangway::bench {

// A place in a record that may not exist yet.
struct Spot {
  Spot Plus(int64_t bytes) const { return {record, offset + bytes}; }
  friend auto operator<=>(const Spot&, const Spot&) = default;

  size_t record = 0;
  int64_t offset = 0;
};

// A `user` is the key that asks for something, for messages. Two that cannot both have their way
// are a std::runtime_error.
class MemoryPlan {
 public:
  Spot NewRecord();
  // Where the pointer at `spot` leads: to a new record, unless Point has said otherwise.
  Spot Follow(Spot spot, const std::string& user);

  void Point(Spot spot, int size, Spot to, const std::string& user);
  // A word that no stub may change.
  void Hold(Spot spot, uintptr_t value, const std::string& user);
  // A number that stubs may change. Of two for one place, the later counts.
  void Start(Spot spot, int size, uint32_t value, const std::string& user);
  // Memory that stubs write, or only read.
  void Write(Spot spot, int size, const std::string& user);
  void Read(Spot spot, int size);

  // Ends the planning. Narrow references need the first 4 GB.
  void Make(bool is_low);
  uintptr_t AddressOf(Spot spot) const { return records_[spot.record].address + spot.offset; }

 private:
  struct Record {
    int64_t lowest = 0;
    int64_t end = 1;
    uintptr_t address = 0;
  };
  struct Cell {
    Spot spot;
    int size;
    std::string user;
    bool is_fixed = false;
    uintptr_t value = 0;
  };

  void Add(const Cell& cell);

  std::vector<Record> records_;
  std::vector<Cell> cells_;
  std::map<Spot, Spot> pointers_;
  std::shared_ptr<void> pages_;
};

}  // namespace gangway::bench
