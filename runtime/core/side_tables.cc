#include "side_tables.h"

#include <algorithm>
#include <mutex>
#include <new>

namespace gangway::host {
namespace {

template <typename Entry>
void VisitAndDropDead(std::vector<Entry>& entries, const RootVisitor& visit) {
  for (Entry& entry : entries) visit(entry.object);
  std::erase_if(entries, [](const Entry& entry) { return !entry.object; });
}

}  // namespace

Object*& SideTables::Intern(const std::u16string& chars, Object* offered) {
  const std::lock_guard lock(mutex_);
  return interned_.try_emplace(chars, offered).first->second;
}

int32_t SideTables::IdentityHash(Object* object) {
  const std::lock_guard lock(mutex_);
  for (size_t i = hash_by_address_.size(); i < hashed_.size(); ++i) {
    hash_by_address_.emplace(hashed_[i].object, hashed_[i].hash);
  }
  if (const auto known = hash_by_address_.find(object); known != hash_by_address_.end()) {
    return known->second;
  }
  last_hash_ += 0x9e3779b9;  // Steps of the golden ratio spread well.
  return hashed_.emplace_back(Hashed{object, static_cast<int32_t>(last_hash_ >> 1)}).hash;
}

void* SideTables::AllocateFor(Object* owner, size_t size) {
  std::unique_ptr<void, Free> memory(std::calloc(std::max<size_t>(size, 1), 1));
  if (!memory) throw std::bad_alloc();
  const std::lock_guard lock(mutex_);
  owned_since_collection_ += size;
  return owned_.emplace_back(Owned{owner, std::move(memory)}).memory.get();
}

bool SideTables::WantsCollection() {
  const std::lock_guard lock(mutex_);
  return owned_since_collection_ > (64 << 20);
}

std::optional<std::string> SideTables::Property(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = properties_.find(name);
  return found == properties_.end() ? std::nullopt : std::optional(found->second);
}

void SideTables::SetProperty(const std::string& name, const std::string& value) {
  const std::lock_guard lock(mutex_);
  properties_.insert_or_assign(name, value);
}

void SideTables::VisitRoots(const RootVisitor& visit) {
  const ForkSafeMutex::CalloutLock lock(mutex_);
  for (auto& [chars, string] : interned_) visit(string);
}

void SideTables::VisitWeakRoots(const RootVisitor& visit) {
  const ForkSafeMutex::CalloutLock lock(mutex_);
  hash_by_address_.clear();
  VisitAndDropDead(hashed_, visit);
  VisitAndDropDead(owned_, visit);
  owned_since_collection_ = 0;
}

}  // namespace gangway::host
