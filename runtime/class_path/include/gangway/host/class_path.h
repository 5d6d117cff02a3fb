// Classes, constants, bytecode and natives from jars, jmods, dex files and folders, for
// Options::class_source.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gangway/host/runtime.h>
#include <gangway/method.h>
#include <gangway/result.h>

namespace gangway::host {

struct ClassPathOptions {
  // Also takes entries as `gangway gen` takes inputs. One that cannot be read is an error, and a
  // class that `java` would not find may lie in any folder or archive inside one. Opening then
  // lists each folder to its depths.
  bool takes_any_input = false;
};

// Opening reads only the archives' lists of names. A class is read when it is asked for, and a
// native is linked at its first call. It keeps no file descriptor. An archive that is replaced
// or deleted goes on giving its classes, and one that is overwritten gives errors. Any number of
// threads and runtimes may use one.
class ClassPath final : public ClassSource {
 public:
  // An entry is a path, `folder/*` for the jars there, or several of those with colons between. The
  // Class-Path of a jar's manifest follows that jar. The first class of a name wins. As with
  // `java`, what cannot be read is passed over.
  static Result<std::shared_ptr<ClassPath>> Open(std::span<const std::string> entries,
                                                 const ClassPathOptions& options = {});
  ~ClassPath() override;

  Result<std::optional<ClassDescription>> Describe(std::string_view name) const override;
  std::string WhyMissing() const override;  // Names the first file that was passed over.

  // The natives that `name`, `Class.name`, `some.Class.name` or `some/Class.name` could mean,
  // sorted. The first form reads every class, so jmods are searched only if nothing else has one.
  Result<std::vector<Method>> FindNatives(std::string_view short_name) const;

 private:
  explicit ClassPath(std::unique_ptr<class ClassIndex> index);

  const std::unique_ptr<const ClassIndex> index_;
};

}  // namespace gangway::host
