#include <gangway/trace.h>

extern std::string name;
extern bool running;
void Draw();
