// Turns a class path's entries into its stores, in the order that `java` searches them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "input_walker.h"

namespace gangway::host {

class ClassIndex {
 public:
  explicit ClassIndex(bool takes_any_input);

  Status Add(const std::string& entry);

  FoundClass Find(std::string_view name) const;
  // Of the jmods, or of all the rest.
  Status Visit(bool in_jmods, std::string_view simple_name, const PlacedClassVisitor& visit) const;

  const std::string& first_fault() const { return first_fault_; }

 private:
  Status AddJarsIn(const std::string& folder);
  Status AddPath(const std::string& path, bool must_open);
  Status FollowManifests(size_t first_store);
  Status AddFolder(const std::string& folder);
  Status PassOver(const Status& status);
  FoundClass FindBuried(std::string_view name) const;

  const bool takes_any_input_;
  InputWalker walker_;
  std::vector<FoundStore> stores_;
  std::vector<std::string> unlisted_folders_;
  std::set<std::string> seen_;  // By their real paths.
  std::string first_fault_;
};

}  // namespace gangway::host
