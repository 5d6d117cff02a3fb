"""`gangway list --json`. random_test.py holds its layouts to the compilers'."""

import json
import os
import unittest

from harness import FolderTest

HEADER = r"""
#include <stdlib.h>
typedef enum { OFF, ON = 0x80000000u } mode;
enum { LOW = -1 };
struct node { struct node* next; const char* name; unsigned a : 3, b : 9; union { int i[2]; }; };
struct opaque;
typedef int (*visit_fn)(const struct node* node, void* user);
div_t walk(struct node* first, visit_fn visit, void (*done)(mode how), const double weights[3]);
static inline int one(void) { return 1; }
int say(const char*, ...);
"""
CONSTANTS = r"""
#include <limits.h>
#define SUM (SHIFTED + 2)
#define SHIFTED (1 << 4)
#define BIG 0xffffffffffffffffull
#define NEGATIVE (-INT_MAX - 1)
#define HALF 0.5f
#define ENDLESS (-1 / 0.0)
#define LETTER 'a'
#define TEXT "caf\303\251" " \"-Wall\""
#define WRAPPED ("in" "side")
#define AGAIN 1
#undef AGAIN
#define AGAIN 2
#define TWICE (( "twice" ))
#define BRACKET (")")
static const int variable = 7;
static const char array[] = "in an array";
static const char* const pointer = TWICE;

#define GONE 1
#undef GONE
#define EMPTY
#define OPEN (
#define AFTER_OPEN OPEN 1
#define BLOCK do { } while (0)
#define PAIR 1, 2
#define TYPE unsigned int
#define ADDRESS ((void*)-1)
#define CUT "a\0b"
#define BYTES "\xff"
#define WIDE L"w"
#define HUGE ((__int128)1 << 70)
#define WHERE __LINE__
#define CALL(x) 1
extern int unknown;
int changing = 3;
static const char* movable = "for now";
#define SECOND ("a"), ("b")
static const _Bool flag = "true";
static const char cut[2] = "abc";
"""


def value(spelling, listed, is_const=False):
    return {"kind": "value", "c": spelling, "as": listed, "const": is_const}


class JsonTest(FolderTest):
    def listed(self, *arguments):
        result = self.attempt(os.environ["GANGWAY"], "list", "--json", "--target=x86_64",
                              *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_rows_have_their_declarations(self):
        self.write("a.h", HEADER)
        listed = self.listed("a.h", "--fast=walk")
        self.assertEqual((listed["version"], listed["target"]), (1, "x86_64"))
        self.assertEqual(listed["left_out"], {"say": "variadic, with no call listed"})
        rows = {row["name"]: row for row in listed["rows"]}
        self.assertEqual({name: row.get("address") for name, row in rows.items()}, {
            "one": "wrapper", "visit_fn": None, "visit_fn__call": "pointer", "walk": "symbol",
            "walk__done": None})
        walk = rows["walk"]
        self.assertEqual((walk["line"], walk["kind"], walk["file_line"]),
                         ("c fast walk(ptr, ptr, ptr, ptr) -> {i32, i32}", "fast", 8))
        self.assertEqual(walk["result"],
                         {"kind": "record", "name": "div_t", "c": "div_t", "const": False})
        targets = {each["name"]: each["type"]["to"] for each in walk["parameters"]}
        self.assertEqual([(name, to["kind"], to.get("name")) for name, to in targets.items()], [
            ("first", "record", "struct node"), ("visit", "function", "visit_fn"),
            ("done", "function", "walk__done"), ("weights", "value", None)])
        self.assertEqual(targets["weights"], value("const double", "f64", True))
        node, user = rows["visit_fn"]["parameters"]
        self.assertEqual((node["name"], node["type"]["to"]["const"], user["type"]["to"]["kind"]),
                         ("node", True, "void"))
        self.assertEqual(rows["walk__done"]["parameters"], [{"name": "how", "type": {
            "kind": "enum", "name": "mode", "as": "u32", "c": "mode", "const": False}}])

    def test_records_and_enums_are_the_librarys_and_those_that_it_uses(self):
        self.write("a.h", HEADER)
        listed = self.listed("a.h")
        records = listed["records"]
        self.assertEqual(set(records), {"div_t", "struct node", "struct opaque", "node__4"})
        self.assertEqual(records["struct opaque"], {"union": False})
        node = records["struct node"]
        self.assertEqual((node["size"], node["alignment"]), (32, 8))
        self.assertEqual(
            [(f["name"], f["offset"], f.get("bit"), f.get("width")) for f in node["fields"]],
            [("next", 0, None, None), ("name", 8, None, None), ("a", 16, 0, 3), ("b", 16, 3, 9),
             (None, 20, None, None)])
        self.assertEqual(records["node__4"]["fields"][0]["type"], {
            "kind": "array", "count": 2, "of": value("int", "i32"), "c": "int[2]", "const": False})
        self.assertEqual(listed["enums"], {
            "LOW__enum": {"as": "i32", "values": [{"name": "LOW", "value": -1}]},
            "mode": {"as": "u32", "values": [{"name": "OFF", "value": 0},
                                             {"name": "ON", "value": 1 << 31}]}})

    def test_a_layout_that_is_in_doubt_is_left_out(self):
        self.write("a.h", """
            typedef float wide __attribute__((vector_size(32)));
            struct swapped { short port; } __attribute__((scalar_storage_order("big-endian")));
            struct outer { wide w; struct swapped inner[2]; };
            struct known { wide w; struct swapped* pointer; };""")
        records = self.listed("a.h")["records"]
        for name in "struct swapped", "struct outer":
            self.assertEqual(list(records[name]), ["left_out", "union"])
            self.assertIn("scalar_storage_order", records[name]["left_out"])
        self.assertEqual(records["struct known"]["size"], 64)

    def test_what_typedefs_labels_and_nesting_add(self):
        self.write("a.h", """
            typedef struct { float x, y, z; } vec3 __attribute__((aligned(16)));
            struct outer { struct inner { void (*run)(int); }; enum { RED = 3 }; int x; };
            enum wide : __int128 { HIGH = (__int128)1 << 70 };
            void first(vec3*) __asm__("shared"), second(vec3*) __asm__("shared");
            int (*get(int key))(int (*)(float));""")
        listed = self.listed("a.h")
        rows = {row["name"]: row for row in listed["rows"]}
        self.assertEqual(listed["records"]["vec3"]["alignment"], 16)
        self.assertEqual(rows["shared"]["parameters"][0]["type"]["to"]["alignment"], 16)
        self.assertEqual([rows["shared"]["c_name"], *rows["shared"]["other_names"]],
                         ["first", "second"])
        self.assertIn("inner__run", rows)
        self.assertEqual([listed["enums"][name]["values"] for name in ("RED__enum", "enum wide")],
                         [[{"name": "RED", "value": 3}], []])
        self.assertIsNone(rows["get__result__0"]["parameters"][0]["name"])

    def test_constants_are_exact_or_absent(self):
        self.write("a.h", CONSTANTS)
        self.assertEqual(self.listed("a.h")["constants"], {
            "SUM": 18, "SHIFTED": 16, "BIG": 2**64 - 1, "NEGATIVE": -2**31, "HALF": 0.5,
            "ENDLESS": {"float": "-inf"}, "LETTER": 97, "TEXT": 'café "-Wall"', "WRAPPED": "inside",
            "AGAIN": 2, "TWICE": "twice", "variable": 7, "array": "in an array",
            "pointer": "twice", "BRACKET": ")", "flag": 1})
        self.assertEqual(self.listed("<sqlite3.h>")["constants"]["SQLITE_IOERR_READ"], 266)

    def test_headers_that_disagree_are_refused(self):
        self.write("a.h", "struct s;\n#define N 1")
        self.write("b.h", "struct s { int a; };\n#define N 1")
        self.write("c.h", "struct s { float a; };")
        for order in ["a.h", "b.h"], ["b.h", "a.h"]:
            self.assertEqual(self.listed(*order)["records"]["struct s"]["size"], 4)
        result = self.attempt(os.environ["GANGWAY"], "list", "--json", "b.h", "c.h")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("'struct s' two meanings", result.stderr)

    def test_lists_give_rows_too(self):
        self.write("a.list", "static fast a/B.c(I)V\nc errno ms_abi f()")
        self.assertEqual(self.listed("a.list")["rows"], [
            {"line": "c errno ms_abi f()", "form": "function", "name": "f", "signature": "()",
             "kind": "normal", "errno": True, "convention": "ms_abi", "address": "symbol"},
            {"line": "static fast a/B.c(I)V", "form": "method", "class": "a/B", "name": "c",
             "signature": "(I)V", "kind": "fast", "errno": False, "static": True,
             "synchronized": False}])


if __name__ == "__main__":
    unittest.main()
