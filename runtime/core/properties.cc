// The system properties.
#include "core_call.h"
#include "this_process.h"

namespace gangway::host {
namespace {

constexpr std::pair<std::string_view, std::string_view> kUsualProperties[] = {
    {"file.encoding", "UTF-8"},     {"file.separator", "/"},
    {"java.io.tmpdir", "/tmp"},     {"java.vm.name", "Gangway"},
    {"line.separator", "\n"},       {"native.encoding", "UTF-8"},
    {"os.arch", GANGWAY_JAVA_ARCH}, {"os.name", "Linux"},
    {"path.separator", ":"},        {"sun.cpu.endian", "little"},
    {"sun.jnu.encoding", "UTF-8"},  {"sun.arch.data.model", sizeof(void*) == 8 ? "64" : "32"},
};

// As HotSpot has it for a user with no account.
std::string OrUnknown(const std::string& value) { return value.empty() ? "?" : value; }

}  // namespace

// Runtime::Create has put user.dir among the options, as a library may change the folder.
std::optional<std::string> PropertyNamed(CoreCall& c, const std::string& name) {
  if (std::optional<std::string> set = c.host.side_tables.Property(name)) return set;
  const auto& given = c.host.options.properties;
  if (const auto found = given.find(name); found != given.end()) return found->second;
  for (const auto& [known, value] : kUsualProperties) {
    if (known == name) return std::string(value);
  }
  if (name == "os.version") return os::KernelRelease();
  if (name == "user.name") return OrUnknown(os::UserAccount().name);
  if (name == "user.home") return OrUnknown(os::UserAccount().home);
  return std::nullopt;
}

}  // namespace gangway::host
