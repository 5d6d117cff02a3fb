/* Reading, unsetting and loading profiles, from C. */
#include "checks.h"

static uint32_t fingerprint_of(const gangway_profile* profile) {
  gangway_generator* generator = gangway_generator_new(profile, NULL);
  CHECK(generator != NULL);
  const uint32_t fingerprint = gangway_generator_fingerprint(generator);
  gangway_generator_free(generator);
  return fingerprint;
}

static void check_same_values(const gangway_profile* a, const gangway_profile* b) {
  char* keys = gangway_profile_keys(a);
  CHECK(is_text(gangway_profile_keys(b), keys));
  for (const char* key = strtok(keys, "\n"); key != NULL; key = strtok(NULL, "\n")) {
    char* text = gangway_profile_get_text(a, key);
    CHECK(text != NULL && is_text(gangway_profile_get_text(b, key), text));
    gangway_text_free(text);
  }
  gangway_text_free(keys);
  CHECK(fingerprint_of(a) == fingerprint_of(b));
}

static void every_key_reads_as_it_is_set(const char* name) {
  gangway_profile* from = gangway_profile_new(name);
  gangway_profile* to = gangway_profile_new(NULL);
  char* keys = gangway_profile_keys(from);
  for (const char* key = strtok(keys, "\n"); key != NULL; key = strtok(NULL, "\n")) {
    int64_t number = 0;
    char* text = gangway_profile_get_text(from, key);
    CHECK(gangway_profile_get_number(from, key, &number)
              ? gangway_profile_set_number(to, key, number)
              : gangway_profile_set_text(to, key, text));
    gangway_text_free(text);
  }
  gangway_text_free(keys);
  check_same_values(from, to);
  gangway_profile_free(from);
  gangway_profile_free(to);
}

static void unsetting_leaves_a_key_out(void) {
  gangway_profile* original = gangway_profile_new("art-like");
  gangway_profile* profile = gangway_profile_copy(original);
  int64_t number = 0;
  CHECK(is_text(gangway_profile_get_text(profile, "entry"), "registers"));
  CHECK(gangway_profile_unset(profile, "entry"));
  CHECK(is_text(gangway_profile_get_text(profile, "entry"), "c"));
  CHECK(gangway_profile_set_text(profile, "layout64.thread.flags", "[thread+8]+4"));
  CHECK(is_text(gangway_profile_get_text(profile, "layout64.thread.flags"), "[thread+8]+4"));
  CHECK(gangway_profile_unset(profile, "layout64.thread.flags"));
  CHECK_CODE(gangway_profile_get_text(profile, "layout64.thread.flags"), NOT_FOUND);
  CHECK(gangway_profile_get_number(original, "layout64.thread.flags", &number));
  CHECK(is_text(gangway_profile_get_text(profile, "registers.aarch64.method"), "x0"));
  CHECK(gangway_profile_unset(profile, "registers.aarch64"));
  CHECK_CODE(gangway_profile_get_text(profile, "registers.arm64.method"), NOT_FOUND);
  CHECK_CODE(gangway_profile_unset(profile, "layout64.thread.flag"), NOT_FOUND);
  CHECK_CODE(gangway_profile_get_number(profile, "entry", &number), BAD_INPUT);
  gangway_profile_free(profile);
  gangway_profile_free(original);
}

static void the_default_transition_asks_no_system_call(void) {
  gangway_profile* own = gangway_profile_new(NULL);
  gangway_profile* host = gangway_profile_new("host");
  CHECK(is_text(gangway_profile_get_text(own, "policy.transition"), "fence"));
  CHECK(is_text(gangway_profile_get_text(host, "policy.transition"), "membarrier"));
  const uint32_t fingerprint = fingerprint_of(host);
  CHECK(gangway_profile_unset(host, "policy.transition"));
  CHECK(is_text(gangway_profile_get_text(host, "policy.transition"), "fence"));
  CHECK(fingerprint_of(host) == fingerprint);
  gangway_profile_free(own);
  gangway_profile_free(host);
}

static void files_give_the_same_profile(void) {
  gangway_profile* bundled = gangway_profile_new("art-like");
#if HAS_PROFILE_FILES
  char* toml = gangway_profile_to_toml(bundled);
  FILE* file = fopen("c_api_profile.toml", "w");
  CHECK(toml != NULL && file != NULL && fputs(toml, file) >= 0 && fclose(file) == 0);
  gangway_profile* read[] = {gangway_profile_parse(toml),
                             gangway_profile_load("c_api_profile.toml")};
  for (int i = 0; i < 2; ++i) {
    check_same_values(bundled, read[i]);
    gangway_profile_free(read[i]);
  }
  gangway_text_free(toml);
  CHECK(remove("c_api_profile.toml") == 0);
  CHECK_CODE(gangway_profile_load("c_api_profile.toml"), NOT_FOUND);
  CHECK_CODE(gangway_profile_parse("entry = 3"), BAD_PROFILE);
#else
  CHECK_CODE(gangway_profile_to_toml(bundled), UNSUPPORTED);
#endif
  gangway_profile_free(bundled);
}

static void generators_say_what_they_are(void) {
  gangway_profile* other = gangway_profile_new("art-like");
  gangway_generator* host = new_host_generator();
  gangway_generator* by_name = gangway_generator_new(other, gangway_generator_target(host));
  CHECK(gangway_generator_fingerprint(by_name) == fingerprint_of(other));
  CHECK(gangway_generator_fingerprint(host) != fingerprint_of(other));
  CHECK(gangway_generator_upcall_fingerprint(host) != gangway_generator_fingerprint(host));
  CHECK(gangway_generator_array_fingerprint(host) != gangway_generator_fingerprint(host));
  CHECK(strcmp(gangway_version(), PROJECT_VERSION) == 0);
  gangway_generator_free(by_name);
  gangway_generator_free(host);
  gangway_profile_free(other);
}

int main(void) {
  every_key_reads_as_it_is_set("host");
  every_key_reads_as_it_is_set("art-like");
  unsetting_leaves_a_key_out();
  the_default_transition_asks_no_system_call();
  files_give_the_same_profile();
  generators_say_what_they_are();
  return 0;
}
