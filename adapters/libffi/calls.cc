// A prepared cif holds the address of its stub, in the two fields that are private to libffi. So a
// cif may be copied, and needs no freeing.
#include <alloca.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "machine.h"
#include "stubs.h"

namespace gangway::ffi {
namespace {

constexpr size_t kStubField = offsetof(ffi_cif, bytes);
static_assert(kStubField + sizeof(void*) <= offsetof(ffi_cif, flags) + sizeof(ffi_cif::flags));

void SetStubOf(ffi_cif* cif, PointersFunction* stub) {
  std::memcpy(reinterpret_cast<char*>(cif) + kStubField, &stub, sizeof(stub));
}

PointersFunction* StubOf(const ffi_cif* cif) {
  PointersFunction* stub = nullptr;
  std::memcpy(&stub, reinterpret_cast<const char*>(cif) + kStubField, sizeof(stub));
  return stub;
}

// For the functions that have no status to return.
[[noreturn]] void Refuse(const char* what) {
  std::fprintf(stderr, "libgangway-ffi: %s\n", what);
  std::abort();
}

void RefusedStub(void* /*thread*/, void* /*data*/, void* /*result*/, void** /*arguments*/) {
  Refuse("ffi_call was given a cif whose preparation failed");
}

ffi_status Prepare(ffi_cif* cif, ffi_abi abi, unsigned count, ffi_type* result, ffi_type** types) {
  if (!cif) return FFI_BAD_TYPEDEF;
  cif->abi = abi;
  cif->nargs = count;
  cif->arg_types = types;
  cif->rtype = result;
  const FoundStub stub = StubFor(*cif, Direction::kCall);
  SetStubOf(cif, stub.code ? stub.code->As<PointersFunction>() : RefusedStub);
  return stub.status;
}

bool IsPromotedInVariadicCall(const ffi_type& type) {
  if (type.type == FFI_TYPE_STRUCT || type.type == FFI_TYPE_COMPLEX) return false;
  return type.type == FFI_TYPE_FLOAT || type.size < sizeof(int);
}

[[gnu::noinline]] void CallAndDiscard(ffi_cif* cif, void (*function)(), void** arguments) {
  StubOf(cif)(nullptr, &function, alloca(cif->rtype->size + sizeof(ffi_arg)), arguments);
}

}  // namespace
}  // namespace gangway::ffi

ffi_status ffi_prep_cif(ffi_cif* cif, ffi_abi abi, unsigned nargs, ffi_type* rtype,
                        ffi_type** atypes) {
  return gangway::ffi::Prepare(cif, abi, nargs, rtype, atypes);
}

ffi_status ffi_prep_cif_var(ffi_cif* cif, ffi_abi abi, unsigned nfixedargs, unsigned ntotalargs,
                            ffi_type* rtype, ffi_type** atypes) {
  using namespace gangway::ffi;
  if (abi == FFI_DEFAULT_ABI) abi = kMachine.variadic_abi;
  const ffi_status status = Prepare(cif, abi, ntotalargs, rtype, atypes);
  if (status != FFI_OK) return status;
  for (unsigned i = nfixedargs; i < ntotalargs; ++i) {
    if (IsPromotedInVariadicCall(*atypes[i])) return FFI_BAD_ARGTYPE;
  }
  return FFI_OK;
}

void ffi_call(ffi_cif* cif, void (*fn)(), void* rvalue, void** avalue) {
  if (!rvalue && cif->rtype->type != FFI_TYPE_VOID) [[unlikely]] {
    return gangway::ffi::CallAndDiscard(cif, fn, avalue);
  }
  gangway::ffi::StubOf(cif)(nullptr, &fn, rvalue, avalue);
}

// Stubs have no static chain. These two exist so that libffi's own never see a cif of ours.
void ffi_call_go(ffi_cif* cif, void (*fn)(), void* rvalue, void** avalue, void* closure) {
  if (closure) gangway::ffi::Refuse("ffi_call_go cannot pass a Go closure");
  ffi_call(cif, fn, rvalue, avalue);
}

ffi_status ffi_prep_go_closure(ffi_go_closure* /*closure*/, ffi_cif* /*cif*/,
                               void (* /*fun*/)(ffi_cif*, void*, void**, void*)) {
  return FFI_BAD_ABI;
}
