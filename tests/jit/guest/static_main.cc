// Runs the scenario `throw` in a program that has no dynamic loader.
extern "C" void RunGuest(const char* scenario, const long* lock_count);

int main() {
  const long uncounted = 0;
  RunGuest("throw", &uncounted);
}
