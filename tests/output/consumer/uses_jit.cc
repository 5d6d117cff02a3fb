#include <cstdio>

#include <gangway/code_cache.h>

int main() {
  using namespace gangway;
  const Generator generator = *Generator::CreateForHost(*BundledProfile("host"));
  const Shape shape = *Shape::Of("(I)I", {.kind = Kind::kCritical, .is_static = true});
  const Code stub = *CodeCache::Create()->Stub(generator, shape);
  int (*method[4])(int) = {};
  method[*generator.layout().method.native / sizeof(void*)] = [](int n) { return 2 * n; };
  std::printf("%d\n", stub.As<int(void*, void*, int)>()(nullptr, method, 21));
}
