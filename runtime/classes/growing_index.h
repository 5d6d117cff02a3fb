#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace gangway::host {

// A hash table of pointers that any thread may search with no lock, while one at a time adds to it.
// Nothing is removed. A Node has a `hash()`, and outlives the index.
template <typename Node>
class GrowingIndex {
 public:
  template <typename Matches>
  Node* Find(size_t hash, Matches matches) const {
    const Table* table = current_.load(std::memory_order_acquire);
    if (!table) return nullptr;
    for (size_t i = hash;; ++i) {
      Node* node = table->slots[i & table->mask].load(std::memory_order_acquire);
      if (!node || matches(*node)) return node;
    }
  }

  // Makes room for that many calls of Add, which then cannot fail.
  void Reserve(size_t more) {
    const size_t wanted = 2 * (count_ + more);
    if (wanted <= (newest_ ? newest_->slots.size() : 0)) return;
    auto table = std::make_unique<Table>(std::bit_ceil(std::max<size_t>(wanted, 8)));
    if (newest_) {
      for (Node* node : newest_->slots) {
        if (node) table->Insert(*node);
      }
    }
    table->older = std::move(newest_);
    newest_ = std::move(table);
    current_.store(newest_.get(), std::memory_order_release);
  }

  void Add(Node& node) {
    newest_->Insert(node);
    ++count_;
  }

 private:
  struct Table {
    explicit Table(size_t size) : mask(size - 1), slots(size) {}

    void Insert(Node& node) {
      size_t i = node.hash();
      while (slots[i & mask].load(std::memory_order_relaxed)) ++i;
      slots[i & mask].store(&node, std::memory_order_release);
    }

    const size_t mask;
    std::vector<std::atomic<Node*>> slots;
    std::unique_ptr<Table> older;  // A search may still be in it.
  };

  std::atomic<const Table*> current_ = nullptr;
  std::unique_ptr<Table> newest_;
  size_t count_ = 0;
};

}  // namespace gangway::host
