def excuse(target, compiler, function, line):
    return False
