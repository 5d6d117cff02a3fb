// Drops a ball on a slope in the Chipmunk physics library, through stubs that were generated from
// its header. Vectors go by value both ways, and each bounce calls back into the runtime.
#include <chipmunk/chipmunk.h>
#include <gangway/host/runtime.h>
#include <gangway/host/upcalls.h>

#include <cstdio>

#include "chipmunk_stubs.h"

using gangway::host::BindUpcall;
using gangway::host::Runtime;
using gangway::host::Thread;

// A stub takes the thread and its method's record first. For a function with structures, the
// header's `pass` macros take and give the library's own types.
#define CALL(name, ...) cp_call_##name(&thread, methods[cp_index_##name] __VA_OPT__(, ) __VA_ARGS__)
#define PASS(name, ...) cp_pass_##name(&thread, methods[cp_index_##name], __VA_ARGS__)
#define VECTOR(name, ...) cp_pass_##name(cpVect, &thread, methods[cp_index_##name], __VA_ARGS__)

// Each `*` throws if there is an error, with its message.
int main() {
  const auto runtime = *Runtime::Create();
  Thread& thread = **runtime->Attach("main");
  const auto methods = *runtime->Link(thread, cp_table);

  void* space = CALL(cpSpaceNew);
  PASS(cpSpaceSetGravity, space, cpv(0, -9.75));
  void* ball = CALL(cpSpaceAddBody, space, CALL(cpBodyNew, 1, 0.125));
  PASS(cpBodySetPosition, ball, cpv(0, 5));
  void* ground = CALL(cpSpaceGetStaticBody, space);
  void* const shapes[] = {PASS(cpSegmentShapeNew, ground, cpv(-50, 5), cpv(50, -5), 0),
                          PASS(cpCircleShapeNew, ball, 0.5, cpv(0, 0))};
  for (void* shape : shapes) {
    CALL(cpShapeSetElasticity, shape, 0.875);
    CALL(cpShapeSetFriction, shape, 0.5);
    CALL(cpSpaceAddShape, space, shape);
  }

  // It runs inside cpSpaceStep, with the thread runnable, and makes a downcall of its own.
  const auto on_bounce = [&](Thread& thread, void* arbiter, void*, void*) {
    const cpVect impulse = VECTOR(cpArbiterTotalImpulse, arbiter);
    std::printf("bounce: impulse %.17g, %.17g\n", impulse.x, impulse.y);
  };
  const auto upcall = cp_upcall_cpCollisionPostSolveFunc;
  if (const gangway::Status bound = BindUpcall(*runtime, cp_upcalls, upcall, on_bounce); !bound) {
    std::fprintf(stderr, "%s\n", bound.error().message.c_str());
    return 1;
  }
  auto* handler = static_cast<cpCollisionHandler*>(CALL(cpSpaceAddDefaultCollisionHandler, space));
  handler->postSolveFunc = reinterpret_cast<cpCollisionPostSolveFunc>(upcall);

  for (int second = 1; second <= 4; ++second) {
    for (int step = 0; step < 64; ++step) CALL(cpSpaceStep, space, 1.0 / 64);
    const cpVect at = VECTOR(cpBodyGetPosition, ball);
    std::printf("after %d s: at %.17g, %.17g\n", second, at.x, at.y);
  }

  CALL(cpSpaceFree, space);
  for (void* shape : shapes) CALL(cpShapeFree, shape);
  CALL(cpBodyFree, ball);
}
