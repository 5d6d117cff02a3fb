# The model is a header, which the code cache uses too.
object_model_dep = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: assembler_dep,
)
