project('gate', 'c', default_options: ['werror=true', 'b_lundef=true'])
script = '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'
add_project_link_arguments(script, language: 'c')
gate = shared_library('gate', 'gate.c', gnu_symbol_visibility: 'hidden')
shared_module('extra', 'extra.c', gnu_symbol_visibility: 'hidden')
executable('main', 'main.c', link_with: gate)
