// The runtime's own generic stubs, which serve any native that has no compiled `array` stub.
#pragma once

#include <memory>

#include <gangway/call.h>
#include <gangway/method.h>
#include <gangway/result.h>

namespace gangway::host {

using GenericMoves = std::shared_ptr<const gangway_prepared>;

Result<GenericMoves> PrepareMoves(const Shape& shape);

}  // namespace gangway::host
