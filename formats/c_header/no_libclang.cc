#include "c_header.h"
#include "text.h"

namespace gangway {

Result<HeaderContents> ReadCHeader(const std::string& input, const Triple&, const HeaderOptions&) {
  return Error{OneLine(input) +
                   ": this gangway cannot read C headers: build it with libclang and "
                   "-Dlibclang=enabled, or give it a list",
               ErrorCode::kUnsupported};
}

}  // namespace gangway
