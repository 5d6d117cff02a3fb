// Finds what instructions name, and remembers it. None of this is a safepoint.
#pragma once

#include "classes/class_table.h"
#include "program.h"

namespace gangway::host {

// Of a method that has the code of a class file.
Result<const Program*> ProgramOf(HostMethod& method);

// `user` is the class whose method has the instruction.
Result<const Class*> ResolveClass(ClassTable& classes, const Instruction& instruction,
                                  const Class& user);
Result<Field*> ResolveField(ClassTable& classes, const Instruction& instruction, const Class& user);
Result<HostMethod*> ResolveMethod(ClassTable& classes, const Instruction& instruction,
                                  const Class& user);

bool IsOfJdk(std::string_view class_name);

}  // namespace gangway::host
