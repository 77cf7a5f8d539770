# A Meson project needs no line for COBRA: give it cobra-cc as its compiler.
project('app', 'c', default_options: ['buildtype=release'])

tally = library('tally', '../src/tally.c')
app = executable('app', '../src/main.c', link_with: tally)
test('typical', app, args: files('../src/typical.txt'))
