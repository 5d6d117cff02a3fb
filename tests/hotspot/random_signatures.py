"""Usage: random_signatures.py JAVA_FILE C_FILE

Writes natives of seeded random signatures, each declared twice: once to be linked, and once to be
left to HotSpot. A native hashes its arguments, and the program compares the twins.
"""

import random
import sys
from pathlib import Path

PRIMITIVES = ["boolean", "byte", "char", "short", "int", "long", "float", "double"]
COUNT = 90

C_HEAD = """#include <jni.h>
#include <stdint.h>
#include <string.h>
static uint64_t hash;
static void Mix(const void* value, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, value, size);
  hash = (hash ^ bits) * 0x9e3779b97f4a7c15 + 1;
  hash ^= hash >> 29;
}
static void MixObject(JNIEnv* env, jobject object) {
  jint code = 0;
  if (object) {
    jclass type = (*env)->GetObjectClass(env, object);
    code = (*env)->CallIntMethod(env, object, (*env)->GetMethodID(env, type, "hashCode", "()I"));
  }
  Mix(&code, sizeof code);
}
JNIEXPORT jlong Java_Signatures_takeHash(JNIEnv* env, jclass holder) {
  const uint64_t taken = hash;
  hash = 0;
  return taken;
}
"""

JAVA_HEAD = """import dalvik.annotation.optimization.*;
class Signatures extends Tools {
  static native long takeHash();
  static long next(long seed, int i) { return (seed + i) * 0x9e3779b97f4a7c15L >> 7; }
  static Object object(long bits) { return bits % 3 == 0 ? null : Long.valueOf(bits % 100); }
  public static void main(String[] arguments) {
    Signatures self = new Signatures();
    for (long seed = 0; seed < 400; seed++) self.all(seed * 1000);
    System.out.println("passed");
  }
"""


def c_type(java):
    return {"Object": "jobject", "void": "void"}.get(java, "j" + java)


def draw(rng, index):
    kind = ["normal", "fast", "critical"][index % 3]
    types = PRIMITIVES + ([] if kind == "critical" else ["Object"] * 3)
    if index < 3:  # As many as a method can have.
        parameters = [rng.choice(["int", "float", types[-1 if index < 2 else 1]])
                      for _ in range(254)]
    else:
        favoured = rng.choice([types, types, ["float", "double"], types[-1:]])
        parameters = rng.choices(types + favoured * 4, k=rng.choice([0, 1, 3, 5, 6, 7, 12, 24]))
    is_static = kind == "critical" or rng.random() < 0.5
    return kind, is_static, rng.choice(types + ["void"]), parameters


def c_function(name, has_env, result, parameters):
    declared = ["JNIEnv* env", "jobject self"] if has_env else []
    declared += [f"{c_type(type_)} a{i}" for i, type_ in enumerate(parameters)]
    lines = [f"MixObject(env, a{i});" if type_ == "Object" else f"Mix(&a{i}, sizeof a{i});"
             for i, type_ in enumerate(parameters)]
    objects = ["self"] + [f"a{i}" for i, type_ in enumerate(parameters) if type_ == "Object"]
    if "Object" in parameters:
        lines.append("MixObject(env, self);")
    if result == "Object":
        lines.append(f"return (jobject[]){{{', '.join(objects)}}}[hash % {len(objects)}];")
    elif result != "void":
        lines.append("return hash * 31 + 0x8182838485868788;")
    # A narrow result comes back with other bits set in its register.
    returned = "jlong" if result in PRIMITIVES[:5] else c_type(result)
    return (f"JNIEXPORT {returned} Java_Signatures_{name}({', '.join(declared) or 'void'}) {{\n  "
            + "\n  ".join(lines) + "\n}\n")


def java_value(type_, i):
    bits = f"next(seed, {i})"
    return {"boolean": f"{bits} < 0", "Object": f"object({bits})"}.get(type_, f"({type_}) {bits}")


def java_twins(index, kind, is_static, result, parameters):
    annotation = {"normal": "", "fast": "@FastNative ", "critical": "@CriticalNative "}[kind]
    declared = ", ".join(f"{type_} a{i}" for i, type_ in enumerate(parameters))
    head = f"{'static ' if is_static else ''}native {result}"
    values = ", ".join(java_value(type_, i) for i, type_ in enumerate(parameters))

    def call(name):
        made = f"{name}{index}({values})"
        return f"{made}; Object {name} = null;" if result == "void" else f"Object {name} = {made};"

    return f"""  {annotation}{head} linked{index}({declared});
  {head} plain{index}({declared});
  void compare{index}(long seed) {{
    {call("plain")}
    long hash = takeHash();
    {call("linked")}
    checkEqual(hash, takeHash());
    checkEqual(plain, linked);
  }}
"""


def main(java_path, c_path):
    rng = random.Random(1)
    java, c = JAVA_HEAD, C_HEAD
    for index in range(COUNT):
        kind, is_static, result, parameters = draw(rng, index)
        java += java_twins(index, kind, is_static, result, parameters)
        c += c_function(f"plain{index}", True, result, parameters)
        c += c_function(f"linked{index}", kind != "critical", result, parameters)
    calls = "".join(f"    compare{index}(seed);\n" for index in range(COUNT))
    Path(java_path).write_text(f"{java}  void all(long seed) {{\n{calls}  }}\n}}\n")
    Path(c_path).write_text(c)


if __name__ == "__main__":
    main(*sys.argv[1:])
