stubgen_include = include_directories('include', '.')
stubgen_sees = {'include_directories': stubgen_include, 'dependencies': arch_dep}
stubgen_quick_sources = files(
  'downcall/approach.cc',
  'downcall/argument_mover.cc',
  'downcall/frame_assembler.cc',
  'downcall/head.cc',
  'downcall/recipe.cc',
  'downcall/tail_memo.cc',
  'jni/field_paths.cc',
  'jni/jni_macro_assembler.cc',
  'plan/call_frame.cc',
  'plan/call_sides.cc',
  'plan/frame_builder.cc',
  'stub_assembly.cc',
  'values/runtime_calls.cc',
)
stubgen_sources = files(
  'any_target.cc',
  'downcall/binder.cc',
  'downcall/result_mover.cc',
  'downcall/tail.cc',
  'downcall/tail_slow_paths.cc',
  'fragment/fragment_assembly.cc',
  'fragment/relocation.cc',
  'generator.cc',
  'generic/downcall.cc',
  'generic/generic_frame.cc',
  'generic/generic_set.cc',
  'generic/move_runner.cc',
  'generic/upcall.cc',
  'plan/placement_table.cc',
  'plan/site_layout.cc',
  'profile/bundled_profiles.cc',
  'profile/call_needs.cc',
  'profile/layout_check.cc',
  'profile/profile_check.cc',
  'profile/profile_schema.cc',
  'profile/setting.cc',
  'stub_context.cc',
  'upcall/upcall_plan.cc',
  'upcall/upcall_recipe.cc',
  'upcall/upcall_values.cc',
  'values/blocks.cc',
)
stubgen_quick_lib = static_library(
  'gangway-stubgen-quick',
  stubgen_quick_sources,
  kwargs: stubgen_sees + quick,
)
stubgen_lib = static_library(
  'gangway-stubgen',
  stubgen_sources,
  link_whole: stubgen_quick_lib,
  kwargs: stubgen_sees + small,
  install: true,
)
stubgen_dep = declare_dependency(link_with: stubgen_lib, kwargs: stubgen_sees)
