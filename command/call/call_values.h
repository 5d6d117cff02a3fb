// What the calls of JNI natives and of C functions share.
#pragma once

#include <string>

#include <gangway/method.h>
#include <gangway/result.h>

namespace gangway {

// The FILE of an argument `@FILE`.
Result<std::string> ReadArgumentFile(const std::string& path);

Status CheckArgumentCount(const Method& method, size_t wanted, size_t given);

// On standard error.
void PrintErrno(int number);

}  // namespace gangway
