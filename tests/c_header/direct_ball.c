/* examples/bouncing_ball, with no stubs. */
#include <chipmunk/chipmunk.h>
#include <stdio.h>

static void on_bounce(cpArbiter* arbiter, cpSpace* space, void* data) {
  (void)space;
  (void)data;
  const cpVect impulse = cpArbiterTotalImpulse(arbiter);
  printf("bounce: impulse %.17g, %.17g\n", impulse.x, impulse.y);
}

int main(void) {
  cpSpace* space = cpSpaceNew();
  cpSpaceSetGravity(space, cpv(0, -9.75));
  cpBody* ball = cpSpaceAddBody(space, cpBodyNew(1, 0.125));
  cpBodySetPosition(ball, cpv(0, 5));
  cpShape* shapes[2];
  shapes[0] = cpSegmentShapeNew(cpSpaceGetStaticBody(space), cpv(-50, 5), cpv(50, -5), 0);
  shapes[1] = cpCircleShapeNew(ball, 0.5, cpv(0, 0));
  for (int i = 0; i < 2; ++i) {
    cpShapeSetElasticity(shapes[i], 0.875);
    cpShapeSetFriction(shapes[i], 0.5);
    cpSpaceAddShape(space, shapes[i]);
  }
  cpSpaceAddDefaultCollisionHandler(space)->postSolveFunc = on_bounce;
  for (int second = 1; second <= 4; ++second) {
    for (int step = 0; step < 64; ++step) cpSpaceStep(space, 1.0 / 64);
    const cpVect at = cpBodyGetPosition(ball);
    printf("after %d s: at %.17g, %.17g\n", second, at.x, at.y);
  }
  return 0;
}
