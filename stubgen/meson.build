stubgen_include = include_directories('include', '.')
stubgen_sources = files(
  'downcall/binder.cc',
  'downcall/recipe.cc',
  'downcall/recipe_arguments.cc',
  'downcall/recipe_frame.cc',
  'downcall/recipe_object.cc',
  'downcall/recipe_results.cc',
  'downcall/recipe_slow_paths.cc',
  'fragment/fragment_assembly.cc',
  'fragment/relocation.cc',
  'generator.cc',
  'plan/call_layout.cc',
  'plan/frame_builder.cc',
  'plan/placement_table.cc',
  'plan/site_layout.cc',
  'plan/stub_plan.cc',
  'profile/bundled_profiles.cc',
  'profile/call_needs.cc',
  'profile/layout_check.cc',
  'profile/profile_check.cc',
  'profile/profile_schema.cc',
  'stub_assembly.cc',
  'stub_context.cc',
  'upcall/upcall_plan.cc',
  'upcall/upcall_recipe.cc',
  'upcall/upcall_values.cc',
  'values/blocks.cc',
  'values/runtime_calls.cc',
)
stubgen_lib = static_library(
  'gangway-stubgen',
  stubgen_sources,
  cpp_args: inlining_args,
  include_directories: stubgen_include,
  dependencies: arch_dep,
  install: true,
)
stubgen_dep = declare_dependency(
  link_with: stubgen_lib,
  include_directories: stubgen_include,
  dependencies: arch_dep,
)
install_subdir('include/gangway', install_dir: get_option('includedir'))
