// A prepared cif holds the address of its table, in the two fields that are private to libffi. So a
// cif may be copied, and needs no freeing. It holds null if the table is not kept.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "adapter.h"

namespace gangway::ffi {
namespace {

constexpr size_t kTableField = offsetof(ffi_cif, bytes);
static_assert(kTableField + sizeof(void*) <= offsetof(ffi_cif, flags) + sizeof(ffi_cif::flags));

// For the functions that have no status to return.
[[noreturn]] void Refuse(const char* what) {
  std::fprintf(stderr, "libgangway-ffi: %s\n", what);
  std::abort();
}

bool IsPromotedInVariadicCall(const ffi_type& type) {
  if (type.type == FFI_TYPE_STRUCT || type.type == FFI_TYPE_COMPLEX) return false;
  return type.type == FFI_TYPE_FLOAT || type.size < sizeof(int);
}

// For a call that lacks a table, or a place for its result.
[[gnu::noinline]] void CallSlowly(const ffi_cif& cif, void (*function)(), void* result,
                                  void** arguments, gangway_prepared* table) {
  const FoundTable found = table ? FoundTable{table} : TableFor(cif, /*is_closure=*/false);
  if (!found.table) Refuse("ffi_call was given a cif whose preparation failed");
  void* const spare =
      __builtin_alloca_with_align(result ? 1 : cif.rtype->size + sizeof(ffi_arg), 512);
  gangway_call(found.table, function, result ? result : spare, arguments);
  const int functions_errno = errno;
  if (!found.is_kept) gangway_prepared_free(found.table);
  errno = functions_errno;
}

void Call(const ffi_cif& cif, void (*function)(), void* result, void** arguments) {
  gangway_prepared* table = nullptr;
  std::memcpy(&table, reinterpret_cast<const char*>(&cif) + kTableField, sizeof(void*));
  if (!table || (!result && cif.rtype->type != FFI_TYPE_VOID)) [[unlikely]] {
    return CallSlowly(cif, function, result, arguments, table);
  }
  gangway_call(table, function, result, arguments);
}

}  // namespace
}  // namespace gangway::ffi

using namespace gangway::ffi;

ffi_status ffi_prep_cif(ffi_cif* cif, ffi_abi abi, unsigned nargs, ffi_type* rtype,
                        ffi_type** atypes) {
  if (!cif) return FFI_BAD_TYPEDEF;
  cif->abi = abi;
  cif->nargs = nargs;
  cif->arg_types = atypes;
  cif->rtype = rtype;
  const FoundTable found = TableFor(*cif, /*is_closure=*/false);
  const void* const kept = found.is_kept ? found.table : nullptr;
  std::memcpy(reinterpret_cast<char*>(cif) + kTableField, &kept, sizeof(kept));
  if (!found.is_kept) gangway_prepared_free(found.table);
  return found.status;
}

ffi_status ffi_prep_cif_var(ffi_cif* cif, ffi_abi abi, unsigned nfixedargs, unsigned ntotalargs,
                            ffi_type* rtype, ffi_type** atypes) {
#ifdef __arm__
  if (abi == FFI_VFP) abi = FFI_SYSV;  // A variadic function uses no float register.
#endif
  const ffi_status status = ffi_prep_cif(cif, abi, ntotalargs, rtype, atypes);
  if (status != FFI_OK) return status;
  for (unsigned i = nfixedargs; i < ntotalargs; ++i) {
    if (IsPromotedInVariadicCall(*atypes[i])) return FFI_BAD_ARGTYPE;
  }
  return FFI_OK;
}

void ffi_call(ffi_cif* cif, void (*fn)(), void* rvalue, void** avalue) {
  Call(*cif, fn, rvalue, avalue);
}

// Stubs have no static chain. These two exist so that libffi's own never see a cif of ours.
void ffi_call_go(ffi_cif* cif, void (*fn)(), void* rvalue, void** avalue, void* closure) {
  if (closure) Refuse("ffi_call_go cannot pass a Go closure");
  Call(*cif, fn, rvalue, avalue);
}

ffi_status ffi_prep_go_closure(ffi_go_closure*, ffi_cif*, decltype(ffi_go_closure::fun)) {
  return FFI_BAD_ABI;
}

// libffi 3.7's call plans. A cif is one already, and it must outlive its plan.
extern "C" {
struct ffi_call_plan;
ffi_call_plan* ffi_call_plan_alloc(ffi_cif* cif) { return reinterpret_cast<ffi_call_plan*>(cif); }
void ffi_call_plan_free(ffi_call_plan* /*plan*/) {}
void ffi_call_plan_invoke(ffi_call_plan* plan, void (*fn)(), void* rvalue, void** avalue) {
  Call(*reinterpret_cast<ffi_cif*>(plan), fn, rvalue, avalue);
}
}
