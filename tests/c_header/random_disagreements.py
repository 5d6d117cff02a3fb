"""Where gcc 12 and clang 16 disagree, and Gangway does as the psABI and the other one do.

tests/c_calls/disputes.cc has the same for rows. Here a compiler is only excused once it has
failed."""

# Conventions or targets, the compiler that is not followed, and what one value of the call has.
DISAGREEMENTS = [
    # It splits one between the last register and the stack, and aligns it to 8 there.
    ("sysv_abi x86_64-apple", "clang", {"__int128"}),
    # It puts these in memory, whatever their size.
    ("sysv_abi", "clang", {"record", "__float128"}),
    ("sysv_abi", "clang", {"atomic"}),
    ("sysv_abi ms_abi", "clang", {"flexible"}),
    # It takes a member for misaligned, or not, by its typedef.
    ("sysv_abi", "clang", {"record", "aligned typedef"}),
    # It gives them no class.
    ("sysv_abi", "clang", {"unnamed bits"}),
    # It passes only the float of an eightbyte that one member fills with a float and padding.
    ("sysv_abi x86_64-apple", "clang", {"union", "inner float"}),
    # It classifies the first element of an array, even if there is none.
    ("sysv_abi", "gcc", {"no elements"}),
    # It gives one of no width in a union the class of an integer, and no HFA has one.
    ("sysv_abi arm arm64", "gcc", {"union", "no bits"}),
    # It does not see that the array is misaligned.
    ("sysv_abi", "gcc", {"flexible", "packed"}),
    # The same where it is the only compiler, but for what Gangway follows or leaves out there.
    ("x86_64-android", "clang", {"__int128"}),
    ("x86_64-android", "clang", {"record", "__float128"}),
    ("x86_64-android", "clang", {"union", "inner float"}),
    # It does not pass them as integers.
    ("ms_abi", "clang", {"vector8"}),
    # It aligns the stack for neither.
    ("x86 x86-android", "clang", {"__float128"}),
    ("x86", "clang", {"record", "vector16"}),
    # It takes an atomic member for neither a float nor an integer.
    ("arm arm64 riscv64", "clang", {"atomic", "float"}),
    # It passes the structure as its one member that has a size.
    ("arm arm64", "gcc", {"no elements", "vector"}),
    ("arm arm64", "gcc", {"no elements", "complex"}),
    # It counts the alignment of a packed bit-field's type.
    ("arm aapcs arm64", "gcc", {"packed", "bit-field"}),
    # It misplaces the second of the two.
    ("riscv64", "clang", {"bit-field", "float"}),
    # It does not pass over them when it flattens a structure.
    ("riscv64", "gcc", {"no elements", "float"}),
    # Its callee loses a later argument while it copies the number.
    ("riscv64", "gcc", {"complex", "long double"}),
    # It lays these out otherwise than Microsoft's compiler.
    ("x86_64-windows", "gcc", {"union", "bit-field"}),
    ("x86_64-windows", "gcc", {"packed", "bit-field"}),
]


def convention_of(target, line):
    named = [word for word in ("ms_abi", "sysv_abi", "aapcs") if word in line.split("(")[0].split()]
    usual = {"x86_64": "sysv_abi", "x86_64-windows": "ms_abi", "arm-softfp": "aapcs"}
    return named[0] if named else usual.get(target, target)


def excuse(target, compiler, function, line):
    here = {convention_of(target, line), target}
    if target == "x86_64-apple":  # There clang's ways are the rules.
        here.discard("sysv_abi")
    return any(here & set(where.split()) and other == compiler and tags <= each.tags
               for where, other, tags in DISAGREEMENTS for each in function.types())
