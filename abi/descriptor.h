#pragma once

#include <gangway/method.h>

namespace gangway {

// A method's descriptor without its class names, after a receiver if it has one.
Result<CSignature> ParseDescriptor(std::string_view descriptor, bool has_receiver);

}  // namespace gangway
