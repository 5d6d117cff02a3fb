"""Draws a C header of types and functions, with attributes and pragmas, for one target."""

import random
from dataclasses import dataclass, field

X86 = ("x86", "x86_64", "x86_64-windows", "x86_64-apple")
ARM32 = ("arm", "arm-softfp")

INTEGERS = {"signed char": 8, "unsigned char": 8, "char": 8, "short": 16, "unsigned short": 16,
            "int": 32, "unsigned": 32, "long": 32, "long long": 64, "unsigned long long": 64}
LANES = {"signed char": 1, "unsigned short": 2, "int": 4, "float": 4, "long long": 8, "double": 8}
HARMLESS = ["cold", "nothrow", "noinline", "deprecated", "noclone", 'visibility("default")']
HARMLESS_PRAGMAS = ["GCC push_options\n#pragma GCC pop_options", "region a\n#pragma endregion",
                    'GCC diagnostic ignored "-Wattributes"', "STDC FP_CONTRACT OFF"]


@dataclass
class Type:
    """`leaves` are the scalars in it: a path, and "bytes", "x87", "bool" or "bits"."""

    name: str
    leaves: list
    tags: set = field(default_factory=set)  # What it has, at any depth.
    records: list = field(default_factory=list)  # The names of those in it, and its own.
    fits_arrays: bool = True
    is_integer: bool = False


@dataclass
class Function:
    name: str
    result: Type | None
    parameters: list
    fixed_count: int | None = None
    convention: str = ""
    is_in_header: bool = False
    defined_as: str = ""

    def types(self):
        return self.parameters + ([self.result] if self.result else [])

    def declarator(self, name):
        parameters = [f"{each.name} a{i}" for i, each in enumerate(self.parameters)]
        if self.fixed_count:
            parameters[self.fixed_count:] = ["..."]
        result = self.result.name if self.result else "void"
        return f"{self.convention} {result} {name}({', '.join(parameters) or 'void'})"

    def body(self):
        """Hands each argument to `arrived`, and gets the result from `give`."""
        lines = []
        if self.fixed_count:
            lines.append(f"__builtin_va_list v; __builtin_va_start(v, a{self.fixed_count - 1});")
        for i, each in enumerate(self.parameters):
            if self.fixed_count and i >= self.fixed_count:
                lines.append(f"{each.name} a{i} = __builtin_va_arg(v, {each.name});")
            if each.is_integer:  # A callee may count on its caller to have extended it.
                value = f"a{i}.m0" if "transparent" in each.tags else f"a{i}"
                lines.append(f"extended({value}, *(__typeof__({value})*)value_of({i + 1}));")
            lines.append(f"arrived({i + 1}, &a{i});")
        if self.result:
            lines.append(f"{self.result.name} r; give(0, &r); return r;")
        return "{ " + " ".join(lines) + " }"


def attribute(text):
    return f"__attribute__(({text}))"


class Header:
    def __init__(self, target, seed, count):
        self.target = target.removesuffix("-android")
        self.is_android = target != self.target
        self.random = random.Random(f"{target} {seed}")
        self.lines = ["void arrived(int, const void*), give(int, void*), *value_of(int);",
                      "void extended(long long, long long);"]
        self.definitions = {}
        self.serial = 0
        self.functions = [self.function(f"f{i}") for i in range(count)]

    def text(self):
        return "\n".join(self.lines) + "\n"

    def chance(self, percent):
        return self.random.randrange(100) < percent

    def pick(self, choices):
        return self.random.choice(list(choices))

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def define(self, name, text):
        self.definitions[name] = text
        self.lines.append(text)

    def typedef(self, of, attributes, **changes):
        name = self.fresh("t")
        self.define(name, f"typedef {of.name} {name} {attribute(attributes)};")
        return Type(**{**vars(of), "name": name, **changes})

    def integer(self):
        return Type(self.pick(INTEGERS), [("", "bytes")], {"integer"}, is_integer=True)

    def floating(self):
        names = ["float", "double"] * 5 + ["long double"] * (10 if self.is_android else 1)
        if self.target not in (*ARM32, "riscv64"):
            names.append("_Float16")
        if self.target in (*X86, "arm64", "riscv64") and self.target != "x86_64-apple":
            names.append("__float128" if self.target in X86 else "long double")
        name = self.pick(names)
        is_x87 = name == "long double" and self.target in X86 and not self.is_android
        return Type(name, [("", "x87" if is_x87 else "bytes")], {"float", name})

    def scalar(self):
        roll = self.random.randrange(100)
        if roll < 30:
            return self.integer()
        if roll < 65:
            return self.floating()
        if roll < 68:
            return Type("_Bool", [("", "bool")], {"integer"}, is_integer=True)
        if roll < 72:
            return Type("void*", [("", "bytes")], {"integer"})
        if roll < 75 and self.target not in ("x86", *ARM32):
            return Type("__int128", [("", "bytes")], {"integer", "__int128"})
        if roll < 79:
            name = self.fresh("enum e")
            packing = attribute("packed") if self.chance(50) else ""
            value = self.pick([1, -1, 300, 1 << 40])
            self.define(name, f"{name} {{ {self.fresh('E')} = {value} }} {packing};")
            return Type(name, [("", "bytes")], {"integer"}, is_integer=True)
        if roll < 82:
            return self.typedef(self.integer(), f"mode({self.pick(['QI', 'HI', 'DI', 'word'])})")
        if roll < 90:
            part = self.floating()
            kind = part.leaves[0][1]
            return Type(f"_Complex {part.name}" if part.name != "__float128" else "_Complex float",
                        [("", kind.replace("x87", "two x87"))], part.tags | {"complex"})
        lane, size = self.pick(LANES), self.pick([8, 8, 16, 16, 16, 16, 4, 32])
        size = max(size, LANES[lane])
        tags = {"vector", f"vector{size}"} | ({"one lane"} if size == LANES[lane] else set())
        return self.typedef(Type(lane, [("", "bytes")], tags), f"vector_size({size})")

    def any_type(self, depth, record_percent):
        is_record = depth < 3 and self.chance(record_percent)
        drawn = self.record(depth) if is_record else self.scalar()
        if not self.chance(5):
            return drawn
        return self.typedef(drawn, f"aligned({self.pick([1, 2, 4, 8, 16, 32])})", fits_arrays=False,
                            tags=drawn.tags | {"aligned typedef"})

    def bit_field(self, name):
        integer = self.pick(INTEGERS)
        width = self.pick([0, 1, 3, 7, 8, self.random.randint(1, INTEGERS[integer])])
        if width == 0 or self.chance(15):
            tag = "unnamed bits" if width else "no bits"
            return f"{integer} : {width};", Type("", [], {tag, "bit-field"})
        packing = attribute("packed") if self.chance(3) else ""
        return (f"{integer} {name} : {width} {packing};",
                Type("", [(f".{name}", "bits")], {"bit-field", "integer"}))

    def member(self, name, depth, alike, may_be_flexible):
        """Its declaration, and its type as a part of the record."""
        if self.chance(5 if alike else 15):
            return self.bit_field(name)
        of = alike if alike and self.chance(85) else self.any_type(depth + 1, 20)
        tags, before, after, paths = set(of.tags), "", "", [""]
        if of.fits_arrays and self.chance(20):
            count = self.pick([0, 1, 2, 2, 3])
            is_flexible = count == 0 and may_be_flexible
            after, paths = "[]" if is_flexible else f"[{count}]", [f"[{i}]" for i in range(count)]
            tags.add("flexible" if is_flexible else "array" if count else "no elements")
        elif of.name in (*INTEGERS, "float", "double", "void*") and self.chance(8):
            before = self.pick(["_Atomic", "_Alignas(16)", "_Alignas(char[2]) _Alignas(8)",
                                "volatile"])
            tags.add("atomic" if before == "_Atomic" else "aligned member")
        if self.chance(10):
            choice = self.pick(["packed", "aligned(2)", "aligned(8)", "aligned(16)", "aligned",
                                "aligned(2 * sizeof(short))", "packed, aligned(4)"])
            after += " " + attribute(choice)
            tags.add("packed" if "packed" in choice else "aligned member")
        leaves = [(f".{name}{path}{rest}", kind) for path in paths for rest, kind in of.leaves]
        words = [before, of.name] if "_Alignas" in before else [of.name, before]
        return f"{' '.join(words)} {name}{after};", Type("", leaves, tags, of.records)

    def record(self, depth):
        is_union = self.chance(15)
        name = self.fresh("union u" if is_union else "struct s")
        whole = Type(name, [], {"record", "union"} if is_union else {"record"}, [name])
        alike = self.scalar() if self.chance(40) else None  # For homogeneous aggregates.
        count = self.pick([0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5])
        members = []
        for i in range(count):
            may_be_flexible = i == count - 1 and bool(whole.leaves) and not is_union
            text, part = self.member(f"m{i}", depth, alike, may_be_flexible)
            members.append(text)
            whole.leaves += part.leaves
            whole.tags |= part.tags
            whole.records += part.records
        if not whole.leaves:
            whole.tags.add("empty")
        if not is_union and "float" in whole.tags and depth > 0:
            whole.tags.add("inner float")
        attributes = [each for each, percent in [
            ("packed", 15), (f"aligned({self.pick([2, 4, 8, 16, 32])})", 12), ("may_alias", 3),
            ("ms_struct", 2 * (self.target in X86)), ("gcc_struct", 2 * (self.target in X86)),
        ] if self.chance(percent)]
        whole.tags |= {each.split("(")[0] for each in attributes}
        text = f"{name} {{ {' '.join(members)} }} {attribute(', '.join(attributes))};"
        if self.chance(15):
            text = f"#pragma pack(push, {self.pick([1, 2, 4, 8, 16])})\n{text}\n#pragma pack(pop)"
            whole.tags.add("packed")
        self.define(name, text)
        return whole

    def transparent_union(self):
        first, second = self.pick([("short", "unsigned short"), ("int*", "long*"), ("int", "char"),
                                   ("unsigned", "float"), ("signed char", "char"), ("float", "int"),
                                   ("long long", "double"), ("struct { float f; }", "int")])
        name = self.fresh("t")
        self.define(name, f"typedef union {{ {first} m0; {second} m1; }} {name} "
                          f"{attribute('transparent_union')};")
        return Type(name, [(".m0", "bytes")], {"transparent"}, is_integer=first in INTEGERS)

    def convention(self):
        return attribute(self.pick({
            "x86": ["stdcall", "fastcall", "regparm(2)", "cdecl", "sseregparm", "ms_abi"],
            "x86_64": ["ms_abi", "ms_abi", "sysv_abi", "stdcall"],
            "x86_64-apple": ["ms_abi", "ms_abi", "sysv_abi", "stdcall"],
            "x86_64-windows": ["sysv_abi", "sysv_abi", "ms_abi", "stdcall"],
            "arm": ['pcs("aapcs")', 'pcs("aapcs")', 'pcs("aapcs-vfp")'],
            "arm-softfp": ['pcs("aapcs")'],
        }.get(self.target, ["unheard_of"])))

    def function(self, name):
        # Plain ones first, so that the others meet the last registers and the stack.
        filler = self.pick([self.integer, lambda: Type("double", [("", "bytes")])])
        parameters = [filler() for _ in range(self.pick([0, 0, 1, 1, 3, 5, 7, 9]))]
        for _ in range(self.pick([0, 1, 1, 2, 3])):
            parameters.append(self.transparent_union() if self.chance(5) else self.any_type(0, 65))
        parameters += [self.integer(), Type("float", [("", "bytes")])][:self.pick([0, 1, 2, 2])]
        function = Function(name, self.any_type(0, 60) if self.chance(60) else None, parameters)
        if self.chance(15):
            function.convention = self.convention()
        elif self.chance(8):
            function.parameters.append(Type("long", [("", "bytes")]))
            function.fixed_count = len(parameters)
            function.parameters += [Type(self.pick(["int", "double"]), [("", "bytes")])
                                    for _ in range(self.pick([1, 4]))]
        if self.chance(5):
            self.lines.append("#pragma " + self.pick(HARMLESS_PRAGMAS))
        self.lines.append(f"typedef {function.declarator(f'(*{name}_back)')};")
        self.declare(function)
        return function

    def declare(self, function):
        name = function.defined_as = function.name
        harmless = attribute(self.pick(HARMLESS)) if self.chance(20) else ""
        roll = self.random.randrange(100)
        if roll < 12 and not function.fixed_count:
            function.is_in_header = True
            self.lines.append(f"{self.pick(['static inline', 'static', 'inline'])} "
                              f"{function.declarator(name)} {function.body()}")
            return
        prefix = "_" if self.target.endswith("-apple") else ""
        label = f'__asm__("{prefix}{name}_64")' if roll < 18 else ""
        if 18 <= roll < 22:
            self.lines.append(f"#pragma redefine_extname {name} {prefix}{name}_64")
        self.lines.append(f"{function.declarator(name)} {label} {harmless};")
        if 22 <= roll < 26:
            function.defined_as = f"{name}_2"
            self.lines += [f"{function.declarator(function.defined_as)};",
                           f"#define {name} {function.defined_as}"]
