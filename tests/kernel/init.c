/* The first process of a booted kernel. It runs each line of /commands, says how that ended, and
 * turns the machine off. */
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { kMostWords = 16 };

static int run(char* line) {
  char* words[kMostWords + 1] = {strtok(line, " \n")};
  for (int i = 1; i < kMostWords; ++i) words[i] = strtok(NULL, " \n");
  const pid_t child = fork();
  if (child == 0) {
    execv(words[0], words);
    perror(words[0]);
    _exit(127);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  return status;
}

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  FILE* const commands = fopen("/commands", "re");
  if (!commands || mount("proc", "/proc", "proc", 0, NULL) != 0 ||
      mount("sys", "/sys", "sysfs", 0, NULL) != 0 ||
      mount("dev", "/dev", "devtmpfs", 0, NULL) != 0) {
    perror("init");
    return 1;
  }
  printf("init: %ld processors\n", sysconf(_SC_NPROCESSORS_ONLN));
  char line[1024];
  while (fgets(line, sizeof line, commands)) {
    printf("running %s", line);
    printf("init: status %d\n", run(line));
  }
  tcdrain(STDOUT_FILENO);
  return reboot(RB_POWER_OFF);
}
